"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en-US");
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const cut = (text) => (text.length > 200 ? `${text.slice(0, 200)}…` : text);

// Children that are strings become text, never markup.
function make(tag, attributes, ...children) {
  const isDrawn = ["line", "polyline", "circle", "text", "title"].includes(tag);
  const made = isDrawn ? document.createElementNS(byId("timeline").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
const figure = (text) => make("td", { class: "number" }, text);
const words = (text) => make("td", {}, cut(text));
const sourceLine = ({ file, line, value }) => make("tr", {}, figure(number(value)), words(line ? `${file}:${line}` : file));
const typeTitle = (row) => row.name + (row.label ? `(~ ${row.label} ~)` : "") + (row.text ? ` “${row.text}”` : "") + (row.file ? ` at ${row.file}:${row.line}` : "");

function showTotals() {
  const { bytes, objects, references } = data.snapshots[data.chosen];
  byId("totals").textContent =
    `Snapshot ${data.chosen}: ${number(bytes)} bytes in ${number(objects)} objects, with ${number(references)} references`;
  byId("gaps").append(...data.gaps.map((gap) => make("li", {}, `Incomplete: ${gap}`)));
}

function showTimeline() {
  const count = data.snapshots.length;
  const most = data.snapshots.reduce((most, { bytes }) => Math.max(most, bytes), 1);
  const x = (index) => 100 + (880 * (count > 1 ? index / (count - 1) : 0.5));
  const y = (bytes) => 145 - (135 * bytes) / most;
  const svg = byId("timeline");
  for (const bytes of [0, Math.round(most / 2), most]) {
    svg.append(make("line", { x1: 90, x2: 990, y1: y(bytes), y2: y(bytes) }));
    svg.append(make("text", { x: 84, y: y(bytes) + 4, "text-anchor": "end" }, number(bytes)));
  }
  svg.append(make("polyline", { points: data.snapshots.map(({ bytes }, index) => `${x(index)},${y(bytes)}`).join(" ") }));
  data.snapshots.forEach(({ bytes, time, gaps, at_exit }, index) => {
    const facts = [`${number(bytes)} bytes`, gaps && "incomplete", at_exit && "at exit", time];
    const tip = make("title", {}, `Snapshot ${index}: ${facts.filter(Boolean).join(", ")}`);
    svg.append(make("circle", { cx: x(index), cy: y(bytes), r: index === data.chosen ? 5 : 3 }, tip));
    if (index % Math.ceil(count / 20) === 0) svg.append(make("text", { x: x(index), y: 164, "text-anchor": "middle" }, index));
  });
}

function showSuspect({ name, growth_bytes, owner, types, path, lines }, rank) {
  const heading = (...titles) =>
    make("tr", {}, ...titles.map((title) => make("th", /bytes|count/.test(title) ? { class: "number" } : {}, title)));
  const step = (found) =>
    make("tr", found.id === owner?.id ? { class: "owner" } : {}, words(found.edge),
      words(typeTitle(found) + (found.count > 1 ? ` (${number(found.count)} times)` : "")));
  const growth = (row) => make("tr", {}, figure(signed(row.growth_bytes)), figure(signed(row.growth_count)), words(row.name));
  const steps = path.length > 80 ? [...path.slice(0, 40), { edge: "…", name: "…" }, ...path.slice(-40)] : path;
  return make("details", rank === 0 ? { open: "" } : {},
    make("summary", {}, make("span", { class: "growth" }, `${signed(growth_bytes)} bytes`), ` ${cut(name)}`,
      owner ? `, held by ${cut(typeTitle(owner))}` : ""),
    make("div", {},
      make("table", {}, heading("edge", "node"), ...steps.map(step)),
      make("table", {}, heading("bytes", "count", "type"), ...types.map(growth)),
      lines.length ? make("table", {}, heading("bytes", "allocated at"), ...lines.map(sourceLine)) : ""));
}

function showSuspects() {
  const note = (text) => make("p", { class: "note" }, text);
  const whyNone = data.no_verdict ? `No verdict: ${data.no_verdict}.` : "That takes two snapshots or more.";
  const found = data.suspects?.length ? data.suspects.map(showSuspect) : [note(data.suspects ? "Nothing grew." : whyNone)];
  byId("suspects").append(...found, data.caveats ? note(data.caveats) : "");
}

function showLines() {
  byId("lines").append(make("tr", {}, make("th", { class: "number" }, data.metric), make("th", {}, "line")), ...data.lines.map(sourceLine));
  byId("sources").hidden = data.lines.length === 0;
}

function showTypes(key, isDescending) {
  const MOST_ROWS = 100;
  const wanted = byId("filter").value.toLowerCase();
  const order = (a, b) => (key === "name" ? a.name.localeCompare(b.name) : a[key] - b[key]) * (isDescending ? -1 : 1);
  const rows = data.types.filter(({ name }) => name.toLowerCase().includes(wanted)).sort(order);
  const heading = (column) => {
    const button = make("button", {}, column);
    button.onclick = () => showTypes(column, column === key ? !isDescending : column !== "name");
    const sort = column !== key ? "none" : isDescending ? "descending" : "ascending";
    return make("th", { class: column === "name" ? "" : "number", "aria-sort": sort }, button);
  };
  const line = (row) =>
    make("tr", {}, words(typeTitle(row)), ...data.columns.map((column) => figure(number(row[column]))));
  byId("types").tHead.replaceChildren(make("tr", {}, ...["name", ...data.columns].map(heading)));
  byId("types").tBodies[0].replaceChildren(...rows.slice(0, MOST_ROWS).map(line));
  byId("rest").textContent = rows.length > MOST_ROWS ? `${number(rows.length - MOST_ROWS)} more. Sort or filter to see them.` : "";
  byId("filter").oninput = () => showTypes(key, isDescending);
}

document.title = byId("title").textContent = data.files.join(", ");
if (data.snapshots) {
  showTotals();
  showTimeline();
  showSuspects();
} else {
  byId("totals").textContent = Object.entries(data.metrics).map(([name, total]) => `${number(total)} ${name}`).join(", ");
  byId("series").hidden = true;
  byId("kind").textContent = "Functions";
}
byId("picture").scrollTop = byId("picture").scrollHeight;
showLines();
showTypes(data.columns[1], true);
