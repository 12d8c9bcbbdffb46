// Keeps the address true to what is on screen, so that reload and Back return to the same place.
// htmx's own history is off: it would fetch a page again without the photos that scrolling had added.
import { onSwap } from "./events.js";

const SCROLL_REST_MS = 150;
const ID_LISTS = ["more", "less", "yes", "no", "dropped"];

const withoutHash = () => location.pathname + location.search;
let shown = withoutHash();
let typing = false;
let scrollTimer;

export function record(url, state, push = false) {
  history[push ? "pushState" : "replaceState"](state, "", url);
  shown = withoutHash();
}

/** What an address shows, however far that is scrolled. */
export function stateOf(address) {
  const url = new URL(address, location);
  url.searchParams.delete("at");
  url.searchParams.sort();
  return url.pathname + url.search;
}

export function firstInView(below = 0) {
  const tiles = document.querySelectorAll("#grid > .tile");
  return Array.prototype.find.call(tiles, (each) => each.getBoundingClientRect().bottom > below);
}

/** Notes the first photo in view. The server renders a listing as far as its `at` parameter. */
function savePlace() {
  clearTimeout(scrollTimer);
  const tile = firstInView();
  if (!tile || withoutHash() !== shown) return; // after Back, the address is already that of another page
  const url = new URL(location);
  const at = tile.id.replace("at-", "");
  if (at === "0") url.searchParams.delete("at");
  else url.searchParams.set("at", at);
  url.hash = "";
  history.scrollRestoration = "manual";
  record(url, { top: tile.getBoundingClientRect().top });
}

function putAt(tile, top) {
  if (tile) scrollBy(0, tile.getBoundingClientRect().top - top);
}

function restorePlace() {
  const at = new URL(location).searchParams.get("at");
  const tile = document.getElementById(`at-${at ?? 0}`);
  if (history.state) putAt(tile, history.state.top);
  else if (at) tile?.scrollIntoView();
}

addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(savePlace, SCROLL_REST_MS);
}, { passive: true });
document.addEventListener("click", (event) => event.target.closest("a, button") && savePlace(), true);
addEventListener("pageshow", (event) => event.persisted && restorePlace());
addEventListener("popstate", () => withoutHash() !== shown && location.reload());
restorePlace();

// A request that replaces <main> has loaded another state. `data-history` says how Back treats it:
// "step" and "restart" make a step, "typing" makes one for a whole run of keystrokes, and by default there is
// none. "restart" and "typing" also scroll to the top, or as far as brings `#results` into view.
onSwap((ctx) => {
  const { url } = ctx.response.raw;
  const kind = ctx.sourceElement.dataset.history;
  if (stateOf(url) === stateOf(location) && document.getElementById("grid")) {
    const tile = firstInView();
    const top = tile?.getBoundingClientRect().top;
    return () => tile && putAt(document.getElementById(tile.id), top);
  }
  if (url === location.href.split("#")[0]) return undefined;
  savePlace();
  record(url, null, kind === "step" || kind === "restart" || (kind === "typing" && !typing));
  typing = kind === "typing";
  return kind === "restart" || typing ? showResults : undefined;
});

// Photos that are added above those in view must not move them.
const anchors = new WeakMap();

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const tile = ctx.sourceElement.id === "earlier" && firstInView();
  if (tile) anchors.set(ctx, [tile, tile.getBoundingClientRect().top]);
});
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => anchors.has(ctx) && putAt(...anchors.get(ctx)));

function showResults() {
  scrollTo(0, 0);
  const results = document.getElementById("results");
  if (results?.getBoundingClientRect().top > innerHeight / 2) results.scrollIntoView();
}

// A link holds the whole next state. One that waited behind another would undo that one, so it takes along
// only what it changes.
const clickedAt = new WeakMap();

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("a[data-history]")) clickedAt.set(ctx, new URL(location));
});
document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  const before = clickedAt.get(ctx);
  if (!before || stateOf(before) === stateOf(location)) return;
  const [wanted, now] = [new URL(ctx.request.action, location), new URL(stateOf(location), location)];
  if (wanted.pathname !== now.pathname) return;
  for (const name of new Set([...before.searchParams.keys(), ...wanted.searchParams.keys()])) {
    const [was, asked, is] = [before, wanted, now].map((url) => url.searchParams.getAll(name).join(","));
    if (asked !== was) now.searchParams.set(name, ID_LISTS.includes(name) ? changedList(was, asked, is) : asked);
  }
  ctx.request.action = now.pathname + now.search;
});

function changedList(...lists) {
  const [was, asked, is] = lists.map((list) => list.split(",").filter(Boolean));
  const kept = is.filter((id) => asked.includes(id) || !was.includes(id));
  return [...new Set([...kept, ...asked.filter((id) => !was.includes(id))])].join(",");
}
