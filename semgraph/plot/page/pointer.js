// What lies under the mouse or a finger, and the box that describes it. Lengths are in pixels.

const tip = byId("tip");
const MOUSE_REACH = 12;
const FINGER_REACH = 22;
const LONGEST_CLICK = 5; // a pointer that goes further has dragged the map
const [TIP_START, TIP_END] = [140, 260]; // the characters kept of a long text
const TIP_IDS = 4;

/**
 * The row nearest the pointer, and then those whose points overlap its own. If some rows are
 * `marked`, the faded ones count only when no marked one is within reach.
 */
function rowsAt({ clientX, clientY, pointerType }, marked) {
  const [corner, area] = [map.getBoundingClientRect(), plotArea()];
  const pointer = { x: clientX - corner.x - area.left, y: clientY - corner.y - area.top };
  const reach = pointerType === "touch" ? FINGER_REACH : MOUSE_REACH;
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const near = [];
  for (const row of allRows) {
    const place = placeOf(row);
    const gap = place && distance(place, pointer);
    if (gap <= reach) near.push({ row, place, gap });
  }
  const lit = near.filter(({ row }) => marked?.has(row));
  const found = (lit.length ? lit : near).sort((a, b) => a.gap - b.gap);
  const overlaps = ({ place }) => distance(place, found[0].place) <= POINT_SIZE / 2;
  return found.filter(overlaps).map(({ row }) => row);
}

/** A long text without its middle, since its end is where the question is. */
function abridge(text) {
  const characters = [...oneLine(text)];
  if (characters.length <= TIP_START + TIP_END) return characters.join("");
  return `${characters.slice(0, TIP_START).join("")} … ${characters.slice(-TIP_END).join("")}`;
}

function tipLines([row, ...others]) {
  const ids = others.slice(0, TIP_IDS).map((other) => `id ${rows.id[other]}`);
  const more = others.length > TIP_IDS ? ` and ${others.length - TIP_IDS} more` : "";
  const stack = `Also here: ${ids.join(", ")}${more}. Click to list them.`;
  return [
    paragraph("text", [abridge(rows.text[row])]),
    ...aboutRow(row),
    paragraph("about", [`id ${rows.id[row]}`]),
    ...(others.length ? [paragraph("note", [stack])] : []),
  ];
}

/** Describes these rows beside the pointer, on the side with room. With none, hides the box. */
function showTip(found, pointer) {
  tip.hidden = !found.length;
  map.classList.toggle("on-point", !tip.hidden);
  if (tip.hidden) return;
  tip.replaceChildren(...tipLines(found));
  const beside = (at, size, room) => Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size);
  tip.style.left = `${beside(pointer.clientX, tip.offsetWidth, innerWidth)}px`;
  tip.style.top = `${beside(pointer.clientY, tip.offsetHeight, innerHeight)}px`;
}

/** Follows the pointer. `getMarked` gives the marked rows, and `onPick` takes the clicked ones. */
function watchPointer(getMarked, onPick) {
  const isOnPoints = (event) => event.target.matches(".nsewdrag");
  let pressed;
  map.addEventListener("pointermove", (event) => {
    const isHovering = isOnPoints(event) && !event.buttons;
    showTip(isHovering ? rowsAt(event, getMarked()) : [], event);
  });
  map.addEventListener("pointerleave", () => showTip([]));
  map.addEventListener("wheel", () => showTip([]), { capture: true, passive: true });
  map.addEventListener("pointerdown", (event) => {
    pressed = isOnPoints(event) && event.button === 0 ? event : undefined;
  });
  // While a button is down Plotly covers the page, so the map itself never sees it come up.
  addEventListener("pointerup", ({ clientX, clientY }) => {
    const moved = pressed && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY);
    const found = moved <= LONGEST_CLICK ? rowsAt(pressed, getMarked()) : [];
    pressed = undefined;
    if (found.length) onPick(found);
  });
}
