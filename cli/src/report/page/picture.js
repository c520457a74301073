// The flame graph, and the objects in the box that it is zoomed to.
import { href, parameter } from "./address.js";
import { data } from "./data.js";
import { byId, note, section } from "./dom.js";
import { counted } from "./format.js";
import { largest } from "./instances.js";

const frame = byId("picture");
const drawnBoxes = frame.querySelectorAll(".boxes > svg");
let zoomedTo = 0;

const chosenBox = () => (drawnBoxes[Number(parameter("box"))] ? Number(parameter("box")) : 0);

frame.addEventListener("zoom", (event) => {
  zoomedTo = /** @type {CustomEvent<number>} */ (event).detail;
  if (!frame.hidden && zoomedTo !== chosenBox()) location.hash = href({ view: "picture", box: zoomedTo || "" });
});

/** @param {boolean} isShown */
export function showPicture(isShown) {
  const isNew = frame.hidden;
  frame.hidden = !isShown;
  if (!isShown) return;
  // Its roots are at the bottom.
  if (isNew) frame.scrollTop = frame.scrollHeight;
  if (zoomedTo !== chosenBox()) drawnBoxes[chosenBox()].dispatchEvent(new Event("click"));
}

export function pictureView() {
  const [box, groups = []] = [chosenBox(), data.heap?.instances.boxes];
  if (box === 0 || groups.length === 0) {
    const hint = groups.length > 0
      ? "A box is as wide as all that it keeps alive, which stands on it. Click one for its largest objects."
      : "A box is as wide as all that it calls, which stands on it. Click one to zoom in.";
    return [note(hint, " The arrow keys move between boxes, and Escape zooms out.")];
  }
  const [name, group = [0, []]] = [drawnBoxes[box].querySelector("text")?.textContent, groups[box]];
  return [section("instances", `The largest of ${counted(group[0], "object")} in ${name}`, ...largest(group))];
}
