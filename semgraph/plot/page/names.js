// The regions' names, placed afresh for each view. Lengths are in pixels.

const FONT = { family: "sans-serif", size: 12, color: "#222" };
const LINE_HEIGHT = 1.3 * FONT.size;
const CELL = 3;
const MARGIN = 6; // for the markers' own width
const GAPS = [6, 16, 28, 42, 58, 78, 100, 125];
const N_ANGLES = 24;
const MOST_HIDDEN = 0.15; // of any community, so that a small one is never covered
const DETOUR = 2000; // a name moves this far to hide one community's worth of points less
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

/** A function that sums the communities' shares under a box, from a summed-area table. */
function measureHiding({ places, width, height }) {
  const cell = (length) => Math.floor(length / CELL);
  const sizes = regions.map(() => 0);
  for (const row of places.keys()) sizes[rows.region[row]]++;
  const totals = Array.from({ length: cell(width) + 2 }, () => new Float64Array(cell(height) + 2));
  for (const [row, { x, y }] of places) {
    totals[cell(x) + 1][cell(y) + 1] += 1 / sizes[rows.region[row]];
  }
  for (let i = 1; i < totals.length; i++) {
    for (let j = 1; j < totals[i].length; j++) {
      totals[i][j] += totals[i - 1][j] + totals[i][j - 1] - totals[i - 1][j - 1];
    }
  }
  return (box) => {
    const [left, right] = [totals[cell(box.left)], totals[cell(box.right) + 1]];
    const [top, bottom] = [cell(box.top), cell(box.bottom) + 1];
    return right[bottom] - left[bottom] - right[top] + left[top];
  };
}

function boxAt(x, y, halfWidth, halfHeight) {
  return { left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight };
}

/** Boxes for these lines of text, in rings around an anchor. */
function boxesAround(anchor, lines) {
  const halfWidth = Math.max(...lines.map((line) => ruler.measureText(line).width)) / 2 + MARGIN;
  const halfHeight = (lines.length * LINE_HEIGHT) / 2 + MARGIN;
  return GAPS.flatMap((gap) =>
    Array.from({ length: N_ANGLES }, (_, step) => {
      const angle = (2 * Math.PI * step) / N_ANGLES;
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const reach = gap + 1 / Math.max(Math.abs(cos) / halfWidth, Math.abs(sin) / halfHeight);
      const [dx, dy] = [reach * cos, reach * sin];
      const [x, y] = [anchor.x + dx, anchor.y + dy];
      return { gap, dx, dy, ...boxAt(x, y, halfWidth, halfHeight) };
    }),
  );
}

/** The line from an anchor to its box, as a row of small boxes. */
function pointer(anchor, { dx, dy }) {
  return Array.from({ length: 30 }, (_, step) =>
    boxAt(anchor.x + (dx * step) / 30, anchor.y + (dy * step) / 30, CELL / 2, CELL / 2),
  );
}

const overlap = (a, b) =>
  a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;

function placeNames() {
  const view = rowsInView();
  const hiddenBy = measureHiding(view);
  const [taken, pointers, annotations] = [[], [], new Map()];
  const isClear = (box) => [taken, pointers].every((boxes) => !boxes.some((b) => overlap(box, b)));
  for (const { name, row } of regions) {
    const anchor = view.places.get(row);
    if (annotations.size === mostNames) break;
    if (!anchor || annotations.has(name)) continue;
    const lines = wrap(name, 26);
    const best = boxesAround(anchor, lines)
      .filter((box) => box.left >= 0 && box.top >= 0)
      .filter((box) => box.right <= view.width && box.bottom <= view.height)
      .filter((box) => hiddenBy(box) <= MOST_HIDDEN && isClear(box))
      .sort((a, b) => a.gap - b.gap + DETOUR * (hiddenBy(a) - hiddenBy(b)))
      .find((box) => pointer(anchor, box).every(isClear));
    if (!best) continue;
    taken.push(best);
    pointers.push(...pointer(anchor, best));
    annotations.set(name, {
      x: rows.x[row],
      y: rows.y[row],
      ax: best.dx,
      ay: best.dy,
      text: asText(lines),
      font: FONT,
      bgcolor: "rgba(255,255,255,0.7)",
      borderpad: 0,
      arrowhead: 2,
      arrowsize: 1.4,
      standoff: 3,
      arrowwidth: 0.8,
      arrowcolor: "#444",
    });
  }
  return Plotly.relayout(map, { annotations: [...annotations.values()] });
}
