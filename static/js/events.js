/** Calls handler(event, element) for events from inside any element that matches the selector. */
export function on(type, selector, handler, options) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(event, element);
  }, options);
}

/** Calls handler(event) for the keys that are free to be shortcuts: not typed into a field, nor the browser's. */
export function onShortcut(handler) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
    if (!typing && !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey) handler(event);
  });
}

/**
 * Calls before(ctx) when a response is about to replace <main>; `ctx` is htmx's account of the request.
 * If that returns a function, it is called once the new content is in place, before it is painted.
 */
export function onSwap(before) {
  const afterwards = new WeakMap();
  document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
    if (ctx.target.id === "main" && ctx.swap !== "none" && ctx.response.raw.ok) afterwards.set(ctx, before(ctx));
  });
  document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => afterwards.get(ctx)?.());
}

/** Calls handler() now, and whenever <main> has been replaced or Back has brought the page back. */
export function onShown(handler) {
  handler();
  onSwap(() => handler);
  addEventListener("pageshow", (event) => event.persisted && handler());
}
