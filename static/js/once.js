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

// A key, or an impatient hand, may send a form again before its answer has come. Only the latest is compared:
// after another change, the same form means something again.
let unanswered;

/** Stops the event if it repeats the form that is on its way. Otherwise returns what notes its answer. */
function sendOnce(event, action, fields) {
  const form = { summary: `${action} ${new URLSearchParams(fields)}` };
  if (unanswered?.summary === form.summary) event.preventDefault();
  else unanswered = form;
  return () => { if (unanswered === form) unanswered = undefined; };
}

const answered = new WeakMap();
document.addEventListener("htmx:config:request", (event) => {
  const { ctx } = event.detail;
  // `data-repeats` marks a control that is meant to be pressed in a row.
  if (ctx.sourceElement.matches("[hx-boost]:not([data-repeats])")) acted = true;
  if (ctx.request.method === "POST") answered.set(ctx, sendOnce(event, ctx.request.action, ctx.request.body));
});
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => answered.get(ctx)?.());

document.addEventListener("submit", (event) => {
  const { target, submitter } = event;
  if (event.defaultPrevented || target.method !== "post") return;
  acted = true;
  const action = submitter?.getAttribute("formaction") ?? target.action;
  // Nothing tells a page that its loading was stopped, or that the answer was a download.
  setTimeout(sendOnce(event, action, new FormData(target, submitter)), SLOWEST_PAGE_MS);
});
addEventListener("pagehide", () => { unanswered = undefined; });
