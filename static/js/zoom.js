// Zooming, panning and swiping in the photo view.
import { on } from "./events.js";

const MAX_SCALE = 8;
const BUTTON_FACTOR = 1.6;
const WHEEL_PX_PER_DOUBLING = 300;
const DRAG_PX = 6;
const SWIPE_PX = 60;

const views = new WeakMap();
const viewOf = (canvas) => views.get(canvas) ?? { scale: 1, x: 0, y: 0 };
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
let dragged = false;

/** Moves the canvas, as far as keeps the photo covering the stage, or centred where it is too small to. */
function show(canvas, { scale, x, y }) {
  const photo = canvas.querySelector("svg").viewBox.baseVal;
  const fit = Math.min(canvas.offsetWidth / photo.width, canvas.offsetHeight / photo.height);
  const limit = (offset, stageSide, photoSide) => {
    const centred = (stageSide * (1 - scale)) / 2;
    const slack = Math.max(0, (photoSide * fit * scale - stageSide) / 2);
    return clamp(offset, centred - slack, centred + slack);
  };
  const view = { scale, x: limit(x, canvas.offsetWidth, photo.width), y: limit(y, canvas.offsetHeight, photo.height) };
  views.set(canvas, view);
  canvas.style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
  canvas.classList.toggle("zoomed", scale > 1);
}

function zoom(canvas, factor, aboutX = canvas.offsetWidth / 2, aboutY = canvas.offsetHeight / 2) {
  const view = viewOf(canvas);
  const scale = clamp(view.scale * factor, 1, MAX_SCALE);
  const change = scale / view.scale;
  show(canvas, { scale, x: aboutX - (aboutX - view.x) * change, y: aboutY - (aboutY - view.y) * change });
}

on("click", "#zoom-in", () => zoom(document.querySelector(".canvas"), BUTTON_FACTOR));
on("click", "#zoom-out", () => zoom(document.querySelector(".canvas"), 1 / BUTTON_FACTOR));

// A wheel listener that may cancel slows scrolling, so only the photo view has one.
if (document.querySelector(".viewer")) {
  on("wheel", ".canvas", (event, canvas) => {
    event.preventDefault();
    const stage = canvas.parentElement.getBoundingClientRect();
    zoom(canvas, 2 ** (-event.deltaY / WHEEL_PX_PER_DOUBLING), event.clientX - stage.left, event.clientY - stage.top);
  }, { passive: false });
}

on("dragstart", ".canvas", (event) => event.preventDefault());
on("click", ".canvas", (event) => dragged && event.preventDefault());

on("pointerdown", ".canvas", (down, canvas) => {
  if (down.button !== 0 || !down.isPrimary) return;
  const start = viewOf(canvas);
  const gesture = new AbortController();
  const listen = (type, handler) => addEventListener(type, handler, { signal: gesture.signal });
  dragged = false;

  listen("pointermove", (event) => {
    if (!event.isPrimary) return;
    const [right, below] = [event.clientX - down.clientX, event.clientY - down.clientY];
    dragged ||= Math.hypot(right, below) > DRAG_PX;
    show(canvas, { scale: start.scale, x: start.x + right, y: start.y + below });
  });
  listen("pointercancel", () => gesture.abort());
  listen("pointerup", (event) => {
    gesture.abort();
    const right = event.clientX - down.clientX;
    if (down.pointerType === "touch" && start.scale === 1 && Math.abs(right) > SWIPE_PX) {
      document.getElementById(right > 0 ? "previous" : "next")?.click();
    }
  });
});
