// Keeps the address true to what is on screen, so that reload and Back return to the same place.
// htmx's own history is off: it would fetch a page again without the photos that scrolling had added.

const SCROLL_REST_MS = 150;

const withoutHash = () => location.pathname + location.search;
let shown = withoutHash();
let typing = false;
let scrollTimer;

function record(url, state, push = false) {
  history[push ? "pushState" : "replaceState"](state, "", url);
  shown = withoutHash();
}

/** Notes the first photo in view. The server renders a listing as far as its `at` parameter. */
function savePlace() {
  clearTimeout(scrollTimer);
  const tiles = document.querySelectorAll("#grid > .tile");
  const tile = Array.prototype.find.call(tiles, (each) => each.getBoundingClientRect().bottom > 0);
  if (!tile) return;
  const url = new URL(location);
  const at = tile.id.replace("at-", "");
  if (at === "0") url.searchParams.delete("at");
  else url.searchParams.set("at", at);
  url.hash = "";
  history.scrollRestoration = "manual";
  record(url, { top: tile.getBoundingClientRect().top });
}

function restorePlace() {
  const at = new URL(location).searchParams.get("at");
  const tile = document.getElementById(`at-${at ?? 0}`);
  if (tile && history.state) scrollBy(0, tile.getBoundingClientRect().top - history.state.top);
  else if (tile && at) tile.scrollIntoView();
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
// none. "restart" and "typing" also scroll to the top.
document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  if (ctx.target.id !== "main" || ctx.swap === "none" || !ctx.response.raw.ok) return;
  const url = ctx.response.raw.url;
  if (url === location.href.split("#")[0]) return;
  const kind = ctx.sourceElement.dataset.history;
  const push = kind === "step" || kind === "restart" || (kind === "typing" && !typing);
  typing = kind === "typing";
  record(url, null, push);
  if (kind === "restart" || typing) scrollTo(0, 0);
});
document.addEventListener("htmx:after:settle", (event) => event.target.id === "main" && restorePlace());
