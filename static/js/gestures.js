// Dragging, swiping, pinching and double taps in the photo view.
import { on } from "./events.js";
import { step } from "./viewer.js";
import { pan, viewOf, zoom } from "./zoom.js";

const DRAG_PX = 8;
const SWIPE_PX = 60;
const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 40;
const DOUBLE_TAP_FACTOR = 3;
const PLAYER_CONTROLS_PX = 80; // a drag along the foot of a video seeks

const pointers = new Map();
let gesture;
let lastTap;

const canvasNow = () => document.querySelector(".canvas");
const isZoomed = () => Boolean(canvasNow()) && viewOf(canvasNow()).scale > 1;
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** The middle of the fingers that are down, and how far apart they are. */
function grip() {
  const [first, second = first] = pointers.values();
  return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, spread: distance(first, second) };
}

on("pointerdown", ".canvas, .stage video", (down, surface) => {
  const seeks = surface.matches("video") && surface.getBoundingClientRect().bottom - down.y < PLAYER_CONTROLS_PX;
  if (down.button !== 0 || seeks) return;
  if (down.isPrimary) {
    pointers.clear();
    gesture = { down, moved: false, swipes: down.pointerType === "touch" && !isZoomed() };
  } else if (pointers.size) Object.assign(gesture, { moved: true, swipes: false });
  else return;
  pointers.set(down.pointerId, down);
});

addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, event);
  const now = grip();
  gesture.moved ||= distance(event, gesture.down) > DRAG_PX;
  if (!canvasNow()) return;
  if (before.spread) zoom(canvasNow(), now.spread / before.spread, before);
  pan(canvasNow(), now.x - before.x, now.y - before.y);
});

addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
addEventListener("pointerup", (up) => {
  if (!pointers.delete(up.pointerId) || pointers.size) return;
  const [right, down] = [up.x - gesture.down.x, up.y - gesture.down.y];
  if (gesture.swipes && Math.abs(right) > Math.max(SWIPE_PX, Math.abs(down))) step(-Math.sign(right));
  const twice = !gesture.moved && lastTap && up.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS
    && distance(up, lastTap) < DOUBLE_TAP_PX;
  lastTap = gesture.moved || twice ? undefined : up;
  if (twice && canvasNow()) zoom(canvasNow(), isZoomed() ? 0 : DOUBLE_TAP_FACTOR, up);
});

on("dragstart", ".canvas", (event) => event.preventDefault());
on("click", ".canvas", (event) => gesture?.moved && event.preventDefault(), true);
