// Ratings by the keys 0 to 5, and the fields that correct a date, place or caption.
import { on, onShortcut } from "./events.js";

// People rate and step on without waiting. Those keys take turns, so that each rating reaches its own photo.
const LINK_OF_KEY = { ArrowLeft: "#previous", ArrowRight: "#next" };
const waiting = [];
let pressed = false;

const starFor = (key) =>
  document.querySelector(`:is(#rating, main:has(.pick:checked) #selection) .stars [value="${key}"]`);

function pressNext() {
  while (waiting.length && !pressed && !document.querySelector("#main.htmx-request")) {
    const key = waiting.shift();
    const control = key in LINK_OF_KEY ? document.querySelector(LINK_OF_KEY[key]) : starFor(key);
    pressed = Boolean(control);
    control?.click();
  }
}

onShortcut((event) => {
  const rates = /^[0-5]$/.test(event.key) && starFor(event.key);
  if (!rates && !(event.key in LINK_OF_KEY && (pressed || waiting.length))) return;
  event.preventDefault();
  if (!event.repeat) waiting.push(event.key);
  pressNext();
});

const ofWholePage = new WeakSet();
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("[hx-boost]")) ofWholePage.add(ctx);
});
document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (!ofWholePage.has(ctx)) return;
  if (!ctx.response?.raw.ok) waiting.length = 0; // they were meant for photos that did not come
  pressed = false;
  setTimeout(pressNext);
});

// Enter would press a form's first button, which in the selection bar adds a tag.
on("keydown", "[data-enter]", (event, field) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  document.getElementById(field.dataset.enter).click();
});

on("click", ".editor > summary", (event, { parentElement: editor }) => {
  event.preventDefault();
  editor.open = !editor.open;
  if (editor.open) editor.querySelector(".field").select();
});

on("keydown", ".editor[open]", (event, editor) => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  editor.querySelector("form").reset();
  editor.open = false;
  editor.querySelector("summary").focus();
}, true);
