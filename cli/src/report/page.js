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
const typeTitle = (row) => row.name + (row.text ? ` “${row.text}”` : "") + (row.file ? ` at ${row.file}:${row.line}` : "");

function showTotals() {
  const { bytes, objects, references } = data.snapshots[data.chosen];
  document.title = byId("title").textContent = data.files.join(", ");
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
  data.snapshots.forEach(({ bytes, time }, index) => {
    const tip = make("title", {}, `Snapshot ${index}: ${number(bytes)} bytes${time ? `, ${time}` : ""}`);
    svg.append(make("circle", { cx: x(index), cy: y(bytes), r: index === data.chosen ? 5 : 3 }, tip));
    if (index % Math.ceil(count / 20) === 0) svg.append(make("text", { x: x(index), y: 164, "text-anchor": "middle" }, index));
  });
}

function showSuspect({ name, growth_bytes, owner, types, path }, rank) {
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
      make("table", {}, heading("bytes", "count", "type"), ...types.map(growth))));
}

function showSuspects() {
  const note = data.suspects ? "Nothing grew." : "That takes two snapshots or more.";
  byId("suspects").append(...(data.suspects?.length ? data.suspects.map(showSuspect) : [make("p", { class: "note" }, note)]));
}

const children = data.boxes.map(() => []);
data.boxes.forEach(({ parent }, index) => index > 0 && children[parent].push(index));

function showPicture(focus) {
  const ROW = 22, NARROWEST = 0.002, MOST_ROWS_BELOW = 16;
  const boxes = [];
  let rows = 0;
  const add = (index, row, left, width, isAbove) => {
    const { name, field, count, retained } = data.boxes[index];
    const label = (field && field !== "?" ? `${field}: ` : "") + name + (count > 1 ? ` ×${number(count)}` : "");
    const hue = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360, 7);
    const style = `top:${row * ROW}px;left:${100 * left}%;width:${100 * width}%;background:hsl(${hue} 55% 80%)`;
    const box = make("button", { style, class: isAbove ? "above" : "", title: `${label}\n${number(retained)} bytes retained` },
      width > 0.02 ? label : "");
    box.onclick = () => showPicture(index);
    boxes.push(box);
    rows = Math.max(rows, row + 1);
  };
  const above = [];
  for (let index = focus; index > 0; ) above.unshift((index = data.boxes[index].parent));
  above.forEach((index, row) => add(index, row, 0, 1, true));
  const descend = (index, row, left) => {
    const width = index === focus ? 1 : data.boxes[index].retained / data.boxes[focus].retained;
    if (width >= NARROWEST && row - above.length < MOST_ROWS_BELOW) {
      add(index, row, left, width, false);
      children[index].reduce((at, child) => at + descend(child, row + 1, at), left);
    }
    return width;
  };
  descend(focus, above.length, 0);
  byId("picture").replaceChildren(...boxes);
  byId("picture").style.height = `${rows * ROW}px`;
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
    make("tr", {}, words(typeTitle(row)), ...[row.count, row.bytes, row.retained].map((value) => figure(number(value))));
  byId("types").tHead.replaceChildren(make("tr", {}, ...["name", "count", "bytes", "retained"].map(heading)));
  byId("types").tBodies[0].replaceChildren(...rows.slice(0, MOST_ROWS).map(line));
  byId("rest").textContent = rows.length > MOST_ROWS ? `${number(rows.length - MOST_ROWS)} more. Sort or filter to see them.` : "";
  byId("filter").oninput = () => showTypes(key, isDescending);
}

showTotals();
showTimeline();
showSuspects();
showPicture(0);
showTypes("bytes", true);
