(() => {
  "use strict";
  /** @typedef {{ element: Element, name: string, left: number, width: number, depth: number }} Box */
  /** In percent. A narrower box could not be seen, and thousands of them are slow to lay out. */
  const NARROWEST = 0.05;
  const picture = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
  /** @type {(element: Element, name: string) => number} */
  const number = (element, name) => parseFloat(element.getAttribute(name) ?? "");
  const elements = [...picture.querySelectorAll(".boxes > svg")];
  /** @type {Box[]} The widest come first. */
  const boxes = elements.map((element) => ({
    element,
    name: element.querySelector("text")?.textContent ?? "",
    left: number(element, "x"),
    width: number(element, "width"),
    depth: Math.abs(number(element, "y") - number(elements[0], "y")),
  }));
  /** @type {(outer: Box, inner: Box) => boolean} */
  const holds = (outer, inner) => Math.abs(inner.left + inner.width / 2 - outer.left - outer.width / 2) < outer.width / 2;
  let focus = boxes[0];

  function layOut() {
    for (const box of boxes) {
      const isAbove = box.depth < focus.depth;
      const width = isAbove ? 100 : (100 * box.width) / focus.width;
      const isOutside = width < NARROWEST || !(isAbove ? holds(box, focus) : holds(focus, box));
      box.element.classList.toggle("outside", isOutside);
      if (isOutside) continue;
      box.element.classList.toggle("above", isAbove);
      box.element.classList.toggle("thin", width < 1.5);
      box.element.setAttribute("x", `${isAbove ? 0 : (100 * (box.left - focus.left)) / focus.width}%`);
      box.element.setAttribute("width", `${width}%`);
    }
  }

  /** A page around the picture hears of it, by the box's place among all. @param {Box} box */
  function zoom(box) {
    focus = box;
    layOut();
    picture.dispatchEvent(new CustomEvent("zoom", { bubbles: true, detail: boxes.indexOf(box) }));
  }

  /** The box that an arrow key leads to. @param {string} key */
  function neighbour(key) {
    const caller = boxes.findLast((box) => box.depth < focus.depth && holds(box, focus));
    const callee = boxes.find((box) => box.depth > focus.depth && holds(focus, box));
    const row = boxes.filter((box) => box.depth === focus.depth && holds(caller ?? focus, box));
    const hangs = callee ? number(callee.element, "y") > number(focus.element, "y") : number(focus.element, "y") > number(elements[0], "y");
    const [ArrowUp, ArrowDown] = hangs ? [caller, callee] : [callee, caller];
    return new Map(Object.entries({ ArrowUp, ArrowDown, ArrowLeft: row[row.indexOf(focus) - 1], ArrowRight: row[row.indexOf(focus) + 1] })).get(key);
  }

  /** @param {string} text */
  function search(text) {
    const isFound = (/** @type {Box} */ { name }) => text !== "" && name.toLowerCase().includes(text.toLowerCase());
    boxes.forEach((box) => box.element.classList.toggle("found", isFound(box)));
    // A match within a match counts once.
    let [share, end] = [0, 0];
    for (const { left, width } of boxes.filter(isFound).sort((a, b) => a.left - b.left)) {
      share += Math.max(0, left + width - Math.max(left, end));
      end = Math.max(end, left + width);
    }
    picture.querySelector(".share")?.replaceChildren(text === "" ? "" : `${share.toFixed(1)}% match`);
  }

  const input = /** @type {HTMLInputElement} */ (picture.querySelector("input"));
  input.parentElement?.classList.remove("outside");
  input.addEventListener("input", () => search(input.value));
  boxes.forEach((box) => box.element.addEventListener("click", () => zoom(box)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && zoom(boxes[0]));
  picture.addEventListener("keydown", (event) => {
    const next = event.target !== input && !event.altKey && neighbour(event.key);
    if (!next) return;
    event.preventDefault();
    zoom(next);
  });
  layOut();
})();
