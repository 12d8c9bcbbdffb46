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
