// One intention makes one change, however often its button is pressed.

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 24;
const SLOWEST_PAGE_MS = 10_000;

// Once the first click of a double click has acted, something else may lie under the second. That holds for a
// page that the first click opened, too.
let acted = true;
let lastTap;
let tappedAgain = false;

// Not every browser counts taps as it counts clicks.
document.addEventListener("pointerdown", (event) => {
  const tap = event.pointerType === "touch" ? event : undefined;
  tappedAgain = Boolean(tap && lastTap) && tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS
    && Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < DOUBLE_TAP_PX;
  lastTap = tap;
}, true);

addEventListener("click", (event) => {
  if (!event.detail) return; // by a key or a script
  if (event.detail === 1 && !tappedAgain) acted = false;
  else if (acted) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}, true);

// A key, or an impatient hand, may send a form again before its answer has come.
const unanswered = new Set();
const sent = new WeakMap();
const summary = (action, fields) => `${action} ${new URLSearchParams(fields)}`;

document.addEventListener("htmx:config:request", (event) => {
  const { ctx } = event.detail;
  // `data-repeats` marks a control that is meant to be pressed in a row.
  if (ctx.sourceElement.matches("[hx-boost]:not([data-repeats])")) acted = true;
  if (ctx.request.method !== "POST") return;
  const form = summary(ctx.request.action, ctx.request.body);
  if (unanswered.has(form)) event.preventDefault();
  else sent.set(ctx, form);
  unanswered.add(form);
});
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => unanswered.delete(sent.get(ctx)));

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  const { target, submitter } = event;
  const form = summary(submitter?.getAttribute("formaction") ?? target.action, new FormData(target, submitter));
  acted = true;
  if (unanswered.has(form)) event.preventDefault();
  unanswered.add(form);
  setTimeout(() => unanswered.delete(form), SLOWEST_PAGE_MS); // nothing tells a page that its loading was stopped
});
addEventListener("pagehide", () => unanswered.clear());
