// The photo view: stepping, closing, and finding the photo again in the grid.
import { stateOf } from "./address.js";
import { on, onShortcut, onShown } from "./events.js";

const BUTTON_OF_KEY = { Escape: "close", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };
const STEP_OF_KEY = { ArrowLeft: -1, ArrowRight: 1 };

const linkTowards = (steps) => document.getElementById(steps > 0 ? "next" : "previous");

// Steps that are asked for while one is on its way are counted, and then taken in one stride.
let stepping = false;
let owed = 0;

/** Moves this many photos on, or back if it is negative. */
export function step(steps) {
  const link = linkTowards(steps);
  if (stepping) owed += steps;
  else if (steps && link) {
    const url = new URL(link.href);
    url.searchParams.delete("skip");
    if (Math.abs(steps) > 1) url.searchParams.set("skip", steps - Math.sign(steps));
    link.href = url;
    link.click();
  }
}

on("click", ".step", (event, link) => {
  if (!stepping) return;
  event.preventDefault();
  event.stopPropagation();
  step(link.id === "next" ? 1 : -1);
}, true);

const requests = new WeakSet();
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (!ctx.sourceElement.matches(".step")) return;
  requests.add(ctx);
  stepping = true;
});
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (!requests.has(ctx)) return;
  const stride = ctx.response?.raw.ok ? owed : 0;
  [stepping, owed] = [false, 0];
  step(stride);
});

onShortcut((event) => {
  // A key that is held down must stop when it is let go, so its repeats are not saved up.
  if (!(event.key in STEP_OF_KEY)) document.getElementById(BUTTON_OF_KEY[event.key])?.click();
  else if (!(event.repeat && stepping)) step(STEP_OF_KEY[event.key]);
});

// The next preview may have to be made first, so ask for it once this one has arrived.
function prefetch() {
  const next = linkTowards(1);
  if (next) new Image().src = next.dataset.preview;
}
on("load", "#preview", prefetch, true);
if (document.getElementById("preview")?.complete) prefetch();

// Stepping between photos adds no history, so Back is the page that opened this one, scrolled as it was.
on("click", "#close", (event) => {
  const from = document.referrer && new URL(document.referrer);
  const canGoBack = window.navigation?.canGoBack ?? history.length > 1;
  if (from.origin !== location.origin || from.pathname === "/sign-in" || !canGoBack) return;
  event.preventDefault();
  history.back();
});

// That page then moves on to the photo that was seen last.
onShown(() => {
  const close = document.querySelector(".viewer #close");
  if (close) sessionStorage.viewed = JSON.stringify({ photo: location.pathname, listing: close.href });
});
addEventListener("pageshow", (event) => {
  if (document.querySelector(".viewer") || !sessionStorage.viewed) return;
  const { photo, listing } = JSON.parse(sessionStorage.viewed);
  delete sessionStorage.viewed;
  if (!event.persisted && performance.getEntriesByType("navigation")[0].type !== "back_forward") return;
  const sameListing = stateOf(listing) === stateOf(location);
  const link = document.querySelector(`.tile > .open[href^="${photo}?"]`)
    ?? (sameListing ? document.querySelector(`${new URL(listing).hash} > .open`) : null);
  if (link) reveal(link);
  else if (sameListing && document.getElementById("grid")) location.replace(listing);
});

function reveal(link) {
  const { top, bottom } = link.getBoundingClientRect();
  const covered = document.querySelector(".top").offsetHeight;
  if (bottom < covered || (top + bottom) / 2 > innerHeight) link.scrollIntoView({ block: "center" });
  link.focus({ preventScroll: true });
}
