// Joins the controls, the map and the list.

const [search, show] = ["search", "show"].map(byId);
const MARKING_DELAY = 120; // in milliseconds, as a large map is too slow to redraw at every key

let marked = null;
let markingTimer;

/** Lists and marks the rows that the search and the menu ask for. */
function applyFilter() {
  const candidates = marks.has(show.value) ? [...marks.get(show.value).keys()] : allRows;
  const found = findRows(search.value, candidates);
  const shown = found.filter(isShown);
  marked = found === allRows ? null : new Set(found);
  const [nShown, nHidden] = [shown.length, found.length - shown.length];
  const heading = marked ? `${figure(nShown)} found` : counted(nShown, "row");
  const hidden = nHidden ? `, and ${figure(nHidden)} hidden by the legend` : "";
  listHits(heading + hidden, shown);
  clearTimeout(markingTimer);
  markingTimer = setTimeout(() => markPoints(marked), MARKING_DELAY);
}

// After Back, a browser refills the controls at a time of its own and tells no script. So they opt
// out of that, and the page keeps their values in its entry of the history.

function changeFilter() {
  applyFilter();
  history.replaceState({ search: search.value, show: show.value }, "");
}

function restoreFilter() {
  search.value = history.state?.search ?? "";
  show.value = marks.has(history.state?.show) ? history.state.show : "";
}

/** Runs an action for each of these keys, and leaves the browser's own shortcuts alone. */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
    const isTyping = event.key === "/" && event.target === search;
    const isSelecting = event.shiftKey && event.key.startsWith("Arrow");
    if (isShortcut || isTyping || isSelecting || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

for (const [name, notes] of marks) show.add(new Option(`${name} (${figure(notes.size)})`, name));
if (history.state) restoreFilter();
await drawChart();
applyFilter();

search.oninput = show.onchange = changeFilter;
addEventListener("pageshow", ({ persisted }) => persisted && restoreFilter());
back.onclick = closeListing;
byId("copy-all").onclick = () => copyIds(listing().pages.flat(2));
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
watchPointer(() => marked, openPoint);

onKeys(frame, VIEW_KEYS);
onKeys(list, { ...LIST_KEYS, Escape: closeListing });
onKeys(search, { Enter: () => focusCard(0), ArrowDown: () => focusCard(0) });
onKeys(document, { "/": () => search.select() });

map.on("plotly_relayout", (change) => "annotations" in change || placeNames());
map.on("plotly_restyle", ([change]) => {
  if (!("visible" in change)) return;
  applyFilter();
  placeNames();
});
await placeNames();
