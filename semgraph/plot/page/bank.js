// The bank as the page reads it. A row is a position in the columns of `rows`.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { title, mostNames, rows, groups, regions, duplicates } = content;
const allRows = rows.id.map((_, row) => row);

/** For each choice in the menu, its rows in the order to read them in, and a note on each. */
const marks = new Map(Object.entries(content.marks).map(([name, notes]) => [name, new Map(notes)]));

/** Each row's position among some lists of rows, if it is in one. */
function placesIn(lists) {
  const places = new Array(allRows.length);
  lists.forEach((list, place) => list.forEach((row) => (places[row] = place)));
  return places;
}

const groupOf = placesIn(groups.map((group) => group.rows));
const duplicatesOf = placesIn(duplicates);

const optionsOf = (row) => rows.options[row] ?? [];

const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const figure = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A new element. Children that are strings become text, and so can never be markup. */
function element(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

const paragraph = (className, children) => element("p", { className, dir: "auto" }, children);

/** The lines under a row's text: its label, its region, and the menu's notes on it. */
function aboutRow(row) {
  const { community, name } = regions[rows.region[row]];
  const number = `community ${community}`;
  const lines = [
    ["label", rows.labels[rows.label[row]] || content.noLabel],
    ["about", name === number ? number : `${number}: ${name}`],
    ...[...marks.values()].map((notes) => ["note", notes.get(row)]),
  ];
  return lines.filter(([, words]) => words).map(([kind, words]) => paragraph(kind, [words]));
}
