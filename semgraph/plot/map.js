// The interactive map: Plotly draws the points, and this adds the search, the menu and the names.

const [content, map, search, show, count] = ["content", "map", "search", "show", "count"].map(
  (id) => document.getElementById(id),
);
const { title, mostNames, rows, groups, regions, marks } = JSON.parse(content.textContent);

// Words

const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** Lines of at most `width` characters, which end at a space if they can. */
function wrap(text, width) {
  const line = new RegExp(`.{1,${width}}$|.{1,${width}} |.{${width}}`, "gu");
  return (oneLine(text).match(line) ?? []).map((words) => words.trim());
}

/** Plotly reads some tags and entities in every text, so each one goes through this. */
function asText(lines) {
  const entities = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
  return lines.map((line) => line.replace(/[&<>]/g, (sign) => entities[sign])).join("<br>");
}

/** A row's text, and the lines about it. */
function describe(row) {
  const { community, name } = regions[rows.region[row]];
  const region = name === `community ${community}` ? name : `community ${community}: ${name}`;
  const notes = Object.values(marks).map((marked) => marked[row] ?? "");
  const place = `id ${rows.id[row]} · ${region}`;
  return [rows.text[row], rows.labels[rows.label[row]], place, ...notes];
}

function hoverText(row) {
  const [text, label, place, ...notes] = describe(row).map((words) => asText(wrap(words, 70)));
  const styled = (tag) => (words) => words && `<${tag}>${words}</${tag}>`;
  const lines = [text, ...[label, place].map(styled("i")), ...notes.map(styled("b"))];
  return lines.filter(Boolean).join("<br>");
}

// Marking rows

let searchable;

function markRows() {
  const words = oneLine(search.value).toLowerCase();
  const marked = marks[show.value];
  searchable ??= rows.id.map((_, row) => oneLine(describe(row).join(" ")).toLowerCase());
  const isHit = (row) => (!marked || row in marked) && searchable[row].includes(words);
  const hits = groups.map((group) => group.rows.flatMap((row, i) => (isHit(row) ? [i] : [])));
  const isNarrowed = words || marked;
  count.textContent = isNarrowed ? `${hits.flat().length} found` : "";
  Plotly.restyle(map, { selectedpoints: hits.map((found) => (isNarrowed ? found : null)) });
}

// Names, placed afresh for each view. Lengths are in pixels.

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

/** The visible rows' places in the frame. */
function rowsInView() {
  const { xaxis, yaxis } = map._fullLayout;
  const places = new Map();
  const shown = groups.filter((_, i) => map.data[i].visible === true);
  for (const row of shown.flatMap((group) => group.rows)) {
    const [x, y] = [xaxis.l2p(rows.x[row]), yaxis.l2p(rows.y[row])];
    if (x >= 0 && x <= xaxis._length && y >= 0 && y <= yaxis._length) places.set(row, { x, y });
  }
  return { places, width: xaxis._length, height: yaxis._length };
}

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

// The page

const size = rows.id.length < 2000 ? 8 : rows.id.length < 20000 ? 5 : 3;
const traces = groups.map((group) => ({
  type: "scattergl",
  mode: "markers",
  visible: true,
  name: asText(wrap(group.name, 44)),
  legendrank: group.rank,
  x: group.rows.map((row) => rows.x[row]),
  y: group.rows.map((row) => rows.y[row]),
  hovertext: group.rows.map(hoverText),
  hoverinfo: "text",
  marker: { size, color: group.colour, symbol: group.symbol },
  selected: { marker: { size: size + 4 } },
  unselected: { marker: { color: "#dddddd", opacity: 0.3 } },
}));

/** A fixed range with a border for names. An automatic one would move as they are placed. */
function axis(values) {
  const most = values.reduce((a, b) => Math.max(a, b), 1);
  return { visible: false, range: [-0.08 * most, 1.08 * most] };
}

const layout = {
  dragmode: "pan",
  hovermode: "closest",
  hoverlabel: { align: "left", bgcolor: "white" },
  showlegend: true,
  legend: { itemsizing: "constant", title: { text: asText(wrap(title, 44)) } },
  margin: { l: 10, r: 10, t: 30, b: 10 },
  xaxis: axis(rows.x),
  yaxis: axis(rows.y),
};
// Plotly's default toolbar can offer to upload the chart, so its buttons are listed.
const config = {
  responsive: true,
  scrollZoom: true,
  doubleClick: "reset",
  displaylogo: false,
  modeBarButtons: [["pan2d", "zoom2d", "resetScale2d", "toImage"]],
};

for (const [name, marked] of Object.entries(marks)) {
  show.add(new Option(`${name} (${Object.keys(marked).length})`, name));
}
await Plotly.newPlot(map, traces, layout, config);
search.oninput = show.onchange = markRows;
map.on("plotly_relayout", (change) => "annotations" in change || placeNames());
map.on("plotly_restyle", ([change]) => "visible" in change && placeNames());
await placeNames();
