// How large the photo is shown, and which part of it. gestures.js has the fingers' and the mouse's side.
import { on } from "./events.js";

const LEAST_MAX_SCALE = 8;
const MAX_PX_PER_PIXEL = 2;
const BUTTON_FACTOR = 1.6;
const WHEEL_PX_PER_DOUBLING = 300;
const UNZOOMED = 1.02; // zooming out as far as in leaves a rounding error

const views = new WeakMap();
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const photoOf = (canvas) => ({ width: Number(canvas.dataset.width), height: Number(canvas.dataset.height) });

export const viewOf = (canvas) => views.get(canvas) ?? { scale: 1, x: 0, y: 0 };

/** Screen pixels for each of the photo's, when all of it is shown. */
function fitOf(canvas) {
  const { width, height } = photoOf(canvas);
  return Math.min(canvas.offsetWidth / width, canvas.offsetHeight / height);
}

/** Moves the canvas, as far as keeps the photo covering the stage, or centred where it is too small to. */
function show(canvas, { scale, x, y }) {
  const [photo, fit] = [photoOf(canvas), fitOf(canvas)];
  const limit = (offset, stageSide, photoSide) => {
    const centred = (stageSide * (1 - scale)) / 2;
    const slack = Math.max(0, (photoSide * fit * scale - stageSide) / 2);
    return clamp(offset, centred - slack, centred + slack);
  };
  const view = { scale, x: limit(x, canvas.offsetWidth, photo.width), y: limit(y, canvas.offsetHeight, photo.height) };
  views.set(canvas, view);
  canvas.style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
  canvas.classList.toggle("zoomed", scale > 1);
  if (scale > 1) sharpen(canvas, Math.max(photo.width, photo.height) * fit * scale * devicePixelRatio);
}

/** Fetches all of the photo's pixels, once the preview has too few for the screen. */
function sharpen(canvas, shownSide) {
  const detail = canvas.querySelector("#detail:not([src])");
  if (!detail || shownSide <= Number(detail.dataset.beyond)) return;
  detail.src = detail.dataset.src;
  detail.hidden = false;
}

export function pan(canvas, right, down) {
  const view = viewOf(canvas);
  show(canvas, { ...view, x: view.x + right, y: view.y + down });
}

/** `about` is the point of the window that stays put, by default the middle of the stage. */
export function zoom(canvas, factor, about) {
  const [view, stage] = [viewOf(canvas), canvas.parentElement.getBoundingClientRect()];
  const [x, y] = about ? [about.x - stage.left, about.y - stage.top] : [stage.width / 2, stage.height / 2];
  const wanted = clamp(view.scale * factor, 1, Math.max(LEAST_MAX_SCALE, MAX_PX_PER_PIXEL / fitOf(canvas)));
  const scale = factor < 1 && wanted < UNZOOMED ? 1 : wanted;
  const change = scale / view.scale;
  show(canvas, { scale, x: x - (x - view.x) * change, y: y - (y - view.y) * change });
}

on("click", "#zoom-in, #zoom-out", (event, button) => {
  const canvas = document.querySelector(".canvas");
  if (canvas) zoom(canvas, button.id === "zoom-in" ? BUTTON_FACTOR : 1 / BUTTON_FACTOR);
});
addEventListener("resize", () => document.querySelectorAll(".canvas.zoomed").forEach((canvas) => pan(canvas, 0, 0)));

// A wheel listener that may cancel slows scrolling, so only the photo view has one.
if (document.querySelector(".viewer")) {
  on("wheel", ".canvas", (event, canvas) => {
    event.preventDefault();
    zoom(canvas, 2 ** (-event.deltaY / WHEEL_PX_PER_DOUBLING), event);
  }, { passive: false });
}
