// The points and the legend, which Plotly draws, and the view that the reader has of them.

const [frame, map, ring] = ["frame", "map", "ring"].map(byId);
const isNarrow = () => frame.clientWidth < 600;
const crowding = allRows.length * (isNarrow() ? 4 : 1);
const POINT_SIZE = crowding < 2000 ? 8 : crowding < 20000 ? 5 : 3;
const LEGEND_LETTERS = 32;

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

/** A fixed range with a border for names. An automatic one would move as they are placed. */
function wholeRange(values) {
  const most = values.reduce((a, b) => Math.max(a, b), 1);
  return [-0.08 * most, 1.08 * most];
}

function legendLayout() {
  const text = asText(wrap(title, LEGEND_LETTERS));
  const beneath = { orientation: "h", x: 0, y: 0, yanchor: "top", maxheight: 0.24 };
  const place = isNarrow() ? { ...beneath, font: { size: 11 } } : {};
  return { itemsizing: "constant", title: { text, side: "top" }, ...place };
}

async function drawChart() {
  const traces = groups.map((group) => ({
    type: "scattergl",
    mode: "markers",
    visible: true,
    name: asText(wrap(group.name, LEGEND_LETTERS)),
    legendrank: group.rank,
    x: group.rows.map((row) => rows.x[row]),
    y: group.rows.map((row) => rows.y[row]),
    marker: { size: POINT_SIZE, color: group.colour, symbol: group.symbol },
    selected: { marker: { size: POINT_SIZE + 4, color: group.markedColour } },
    unselected: { marker: { color: "#dddddd", opacity: 0.3 } },
  }));
  const layout = {
    dragmode: "pan",
    hovermode: false, // Plotly's own knows one row of a stack, and takes a faded one as readily
    showlegend: true,
    legend: legendLayout(),
    margin: { l: 10, r: 10, t: 30, b: 10 },
    xaxis: { visible: false, range: wholeRange(rows.x) },
    yaxis: { visible: false, range: wholeRange(rows.y) },
  };
  // Plotly's default toolbar can offer to upload the chart, so its buttons are listed.
  const config = {
    responsive: true,
    scrollZoom: true,
    doubleClick: "reset",
    displaylogo: false,
    displayModeBar: true, // a finger can neither hover to see it nor scroll to zoom
    modeBarButtons: [["pan2d", "zoom2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
  };
  await Plotly.newPlot(map, traces, layout, config);
  map.on("plotly_relayouting", () => (ring.hidden = true));
  map.on("plotly_afterplot", () => ringRow(ringed));
  map.on("plotly_relayout", ({ autosize }) => {
    if (autosize) Plotly.relayout(map, { legend: legendLayout() });
  });
}

/** Whether the legend has left a row on the map. */
const isShown = (row) => map.data[groupOf[row]].visible === true;

/** Fades all but this set of rows, or with `null` fades none. */
function markPoints(marked) {
  const placesOf = (group) => group.rows.flatMap((row, place) => (marked.has(row) ? [place] : []));
  return Plotly.restyle(map, { selectedpoints: groups.map((group) => marked && placesOf(group)) });
}

/** The area that the points are drawn in, in pixels from the map's corner. */
function plotArea() {
  const { xaxis, yaxis } = map._fullLayout;
  return { left: xaxis._offset, top: yaxis._offset, width: xaxis._length, height: yaxis._length };
}

/** A row's place in that area, or nothing if it is out of sight. */
function placeOf(row) {
  const { xaxis, yaxis } = map._fullLayout;
  const [x, y] = [xaxis.l2p(rows.x[row]), yaxis.l2p(rows.y[row])];
  const isInside = x >= 0 && x <= xaxis._length && y >= 0 && y <= yaxis._length;
  return isInside && isShown(row) ? { x, y } : undefined;
}

function rowsInView() {
  const places = new Map();
  for (const row of allRows) {
    const place = placeOf(row);
    if (place) places.set(row, place);
  }
  return { places, ...plotArea() };
}

let ringed;

/** Draws a ring around one row's point, or around none. */
function ringRow(row) {
  ringed = row;
  const place = row === undefined ? undefined : placeOf(row);
  ring.hidden = !place;
  if (!place) return;
  const { left, top } = plotArea();
  ring.style.left = `${map.offsetLeft + left + place.x}px`;
  ring.style.top = `${map.offsetTop + top + place.y}px`;
}

const setView = (x, y) => Plotly.relayout(map, { "xaxis.range": x, "yaxis.range": y });

/** Moves the view by shares of its width and height, and scales it about its middle. */
function moveView(right, up, scale) {
  const moved = ({ range: [low, high] }, shift) =>
    [-0.5, 0.5].map((side) => low + (high - low) * (0.5 + shift + side * scale));
  setView(moved(map.layout.xaxis, right), moved(map.layout.yaxis, up));
}

/** Shows the fifth of the map's width and height that has this row in its middle. */
function zoomTo(row) {
  const around = (values) => {
    const [low, high] = wholeRange(values);
    return [-0.1, 0.1].map((side) => values[row] + side * (high - low));
  };
  ringRow(row);
  setView(around(rows.x), around(rows.y));
  frame.scrollIntoView({ block: "nearest" });
}

const VIEW_KEYS = {
  ArrowLeft: () => moveView(-0.2, 0, 1),
  ArrowRight: () => moveView(0.2, 0, 1),
  ArrowUp: () => moveView(0, 0.2, 1),
  ArrowDown: () => moveView(0, -0.2, 1),
  "+": () => moveView(0, 0, 0.5),
  "=": () => moveView(0, 0, 0.5),
  "-": () => moveView(0, 0, 2),
  0: () => setView(wholeRange(rows.x), wholeRange(rows.y)),
};
