// Dragging a box on the example fills the form's `box` field, in fractions of the picture, and submits it.
import { on } from "./events.js";

const SMALLEST_SIDE_PX = 12; // anything less was a click
const STEPS = 1000;

on("pointerdown", "#box-frame", (down, frame) => {
  if (down.button !== 0) return;
  down.preventDefault();
  const bounds = frame.getBoundingClientRect();
  const drawn = frame.querySelector("rect");
  const before = drawn.cloneNode();
  const clamp = (fraction) => Math.round(Math.min(1, Math.max(0, fraction)) * STEPS);
  const corner = (event) => [
    clamp((event.clientX - bounds.left) / bounds.width),
    clamp((event.clientY - bounds.top) / bounds.height),
  ];

  function boxTo(event) {
    const [[x1, y1], [x2, y2]] = [corner(down), corner(event)];
    return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)].map((side) => side / STEPS);
  }

  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (event) => {
    const box = boxTo(event);
    ["x", "y", "width", "height"].forEach((name, index) => drawn.setAttribute(name, box[index]));
  };
  frame.onpointerup = frame.onpointercancel = (event) => {
    frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
    const box = boxTo(event);
    const tooSmall = Math.min(box[2] * bounds.width, box[3] * bounds.height) < SMALLEST_SIDE_PX;
    if (event.type === "pointercancel" || tooSmall) {
      drawn.replaceWith(before);
      return;
    }
    const field = document.getElementById("box");
    field.value = box.join(",");
    field.form.requestSubmit();
  };
});
