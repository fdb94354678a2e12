// The list beside the map, a page at a time.

const [list, count, entries, back] = ["list", "count", "entries", "back"].map(byId);
const PAGE_ROWS = 30;

/**
 * Pages of entries. An entry is one row, or the near-duplicates that join the first of them. Only
 * a group that is longer than a page is split.
 */
function paginate(listed) {
  const [ordered, open] = [[], new Map()];
  for (const row of listed) {
    const entry = open.get(duplicatesOf[row]) ?? [];
    if (!entry.length) ordered.push(entry);
    entry.push(row);
    if (duplicatesOf[row] !== undefined) open.set(duplicatesOf[row], entry);
  }
  const pages = [[]];
  let room = PAGE_ROWS;
  for (const entry of ordered) {
    for (let start = 0; start < entry.length; start += PAGE_ROWS) {
      const part = entry.slice(start, start + PAGE_ROWS);
      if (part.length > room) {
        pages.push([]);
        room = PAGE_ROWS;
      }
      pages.at(-1).push(part);
      room -= part.length;
    }
  }
  return pages;
}

const makeListing = (heading, listed) => ({ heading, pages: paginate(listed), page: 0 });

// The list has the search's `hits`, unless a clicked point or a duplicate group is `opened`.
let hits;
let opened;
const listing = () => opened ?? hits;

function drawList() {
  const { heading, pages, page, isOneGroup } = listing();
  const draw = (entry) =>
    duplicatesOf[entry[0]] === undefined
      ? card(entry[0])
      : duplicateCards(entry, isOneGroup ? undefined : openDuplicates);
  count.textContent = heading;
  back.hidden = !opened;
  entries.replaceChildren(...pages[page].map(draw));
  entries.scrollTop = 0;
  byId("copy-all").disabled = !pages[0].length;
  byId("pages").hidden = pages.length === 1;
  byId("page").textContent = `Page ${page + 1} of ${pages.length}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages.length - 1;
}

function listHits(heading, found) {
  [hits, opened] = [makeListing(heading, found), undefined];
  ringRow(undefined);
  drawList();
}

const cards = () => [...entries.querySelectorAll("article")];

/** Puts the keyboard on a card of this page, or at the top of the list if there is none. */
function focusCard(place) {
  const focused = cards()[place] ?? list;
  focused.focus({ preventScroll: true });
  if (place) focused.scrollIntoView({ block: "nearest" });
  else {
    entries.scrollTop = 0;
    count.scrollIntoView({ block: "nearest" });
  }
}

/** The place of the card that has the keyboard, or of the first in the group whose button has. */
function focusedCard() {
  const focused = document.activeElement.closest("article, .duplicates");
  return cards().findIndex((made) => focused?.contains(made));
}

function openListing(shown) {
  if (!opened) hits.leftAt = Math.max(focusedCard(), 0);
  opened = shown;
  drawList();
  focusCard(0);
}

/** Lists the rows of a clicked point, with their near-duplicates wherever those lie. */
function openPoint(found) {
  const numbers = new Set(found.map((row) => duplicatesOf[row]));
  const listed = new Set([...found, ...[...numbers].flatMap((number) => duplicates[number] ?? [])]);
  const nMore = listed.size - found.length;
  const more = nMore ? `, and ${counted(nMore, "near-duplicate")}` : "";
  openListing(makeListing(`${counted(found.length, "row")} at this point${more}`, listed));
}

function openDuplicates(number) {
  const group = duplicates[number];
  openListing({ ...makeListing(counted(group.length, "near-duplicate"), group), isOneGroup: true });
}

function closeListing() {
  if (!opened) return;
  opened = undefined;
  drawList();
  focusCard(hits.leftAt);
}

function turnPage(step) {
  const shown = listing();
  if (!shown.pages[shown.page + step]) return;
  shown.page += step;
  drawList();
  focusCard(0);
}

function stepCard(step) {
  const place = focusedCard() + step;
  if (cards()[place]) focusCard(place);
}

const LIST_KEYS = {
  ArrowDown: () => stepCard(1),
  ArrowUp: () => stepCard(-1),
  ArrowRight: () => turnPage(1),
  ArrowLeft: () => turnPage(-1),
};
