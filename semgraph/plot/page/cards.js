// A row as a card with its whole text, and near-duplicates as cards side by side.

const notice = byId("notice");
const NOTICE_MILLISECONDS = 2500;
// A word, a number, or any other one character, which includes those of scripts without spaces.
const PIECES =
  /(?:(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}])\p{L}\p{M}*)+|\d+|.\p{M}*/gsu;

let noticeTimer;

function announce(words) {
  notice.textContent = words;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), NOTICE_MILLISECONDS);
}

/** The older way to copy, for a page that came over plain HTTP or lies in another's frame. */
function copyByCommand(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  return isCopied;
}

/** Puts these rows' ids on the clipboard, one to a line. */
async function copyIds(copied) {
  const text = copied.map((row) => rows.id[row]).join("\n");
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    isCopied = copyByCommand(text);
  }
  const what = copied.length === 1 ? `id ${text}` : counted(copied.length, "id");
  announce(isCopied ? `Copied ${what}` : "This browser does not let the page copy.");
}

function button(words, ariaLabel, onclick) {
  return element("button", { ariaLabel, onclick }, [words]);
}

const piecesOf = (text) => text.match(PIECES) ?? [];

/** A function from a text to its pieces, with a mark on those that the `other` row lacks. */
function differencesFrom(other) {
  const known = new Set([rows.text[other], ...optionsOf(other)].flatMap(piecesOf));
  const isNew = (piece) => piece.trim() && !known.has(piece);
  const write = (piece) => (isNew(piece) ? element("mark", {}, [piece]) : piece);
  return (text) => piecesOf(text).map(write);
}

function card(row, write = (text) => [text]) {
  const id = rows.id[row];
  const options = optionsOf(row).map((option) => element("li", {}, write(option)));
  const made = element("article", { tabIndex: -1, ariaLabel: `id ${id}` }, [
    ...(rows.text[row] ? [paragraph("text", write(rows.text[row]))] : []),
    ...(options.length ? [element("ul", { dir: "auto" }, options)] : []),
    ...aboutRow(row),
    element("footer", {}, [
      element("span", {}, ["id ", element("code", { dir: "auto" }, [id])]),
      button("Copy", `Copy id ${id}`, () => copyIds([row])),
      button("Locate", `Locate id ${id} on the map`, () => zoomTo(row)),
    ]),
  ]);
  made.style.setProperty("--colour", groups[groupOf[row]].colour);
  for (const type of ["pointerenter", "focusin"]) made.addEventListener(type, () => ringRow(row));
  made.normalize();
  return made;
}

/**
 * Some rows of one duplicate group, each compared with the first, and that with the second. If the
 * group has other rows, a button passes its number to `onCompare`.
 */
function duplicateCards(shown, onCompare) {
  const number = duplicatesOf[shown[0]];
  const size = duplicates[number].length;
  const name = `Duplicate group ${number}`;
  const compare = button(`Compare all ${size}`, null, () => onCompare(number));
  const heading =
    shown.length === size
      ? [`${name}: ${size} rows`]
      : [`${name}: ${shown.length} of ${size} rows`, ...(onCompare ? [compare] : [])];
  const [first, second = first] = shown;
  return element("div", { className: "duplicates", role: "group", ariaLabel: name }, [
    element("p", {}, heading),
    ...shown.map((row) => card(row, differencesFrom(row === first ? second : first))),
  ]);
}
