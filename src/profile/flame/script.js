(() => {
  "use strict";
  const picture = document.currentScript.closest("svg");
  const number = (element, name) => parseFloat(element.getAttribute(name));
  const elements = [...picture.querySelectorAll(".boxes > svg")];
  const boxes = elements.map((element) => ({
    element,
    name: element.querySelector("text").textContent,
    left: number(element, "x"),
    width: number(element, "width"),
    depth: Math.abs(number(element, "y") - number(elements[0], "y")),
  }));
  const holds = (outer, inner) => Math.abs(inner.left + inner.width / 2 - outer.left - outer.width / 2) < outer.width / 2;

  function zoom(focus) {
    for (const box of boxes) {
      const isAbove = box.depth < focus.depth;
      const width = isAbove ? 100 : (100 * box.width) / focus.width;
      box.element.classList.toggle("outside", !(isAbove ? holds(box, focus) : holds(focus, box)));
      box.element.classList.toggle("above", isAbove);
      box.element.classList.toggle("thin", width < 1.5);
      box.element.setAttribute("x", `${isAbove ? 0 : (100 * (box.left - focus.left)) / focus.width}%`);
      box.element.setAttribute("width", `${width}%`);
    }
  }

  function search(text) {
    const isFound = ({ name }) => text !== "" && name.toLowerCase().includes(text.toLowerCase());
    boxes.forEach((box) => box.element.classList.toggle("found", isFound(box)));
    // A match within a match counts once.
    let [share, end] = [0, 0];
    for (const { left, width } of boxes.filter(isFound).sort((a, b) => a.left - b.left)) {
      share += Math.max(0, left + width - Math.max(left, end));
      end = Math.max(end, left + width);
    }
    picture.querySelector(".share").textContent = text === "" ? "" : `${share.toFixed(1)}% match`;
  }

  const input = picture.querySelector("input");
  input.parentNode.classList.remove("outside");
  input.addEventListener("input", () => search(input.value));
  boxes.forEach((box) => box.element.addEventListener("click", () => zoom(box)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && zoom(boxes[0]));
})();
