// Ratings by the keys 0 to 5, and the fields that correct a date, place or caption.
import { on, onShortcut } from "./events.js";

onShortcut((event) => {
  if (!/^[0-5]$/.test(event.key) || event.repeat) return;
  const stars = document.querySelector("#rating .stars, main:has(.pick:checked) #selection .stars");
  stars?.querySelector(`[value="${event.key}"]`).click();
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
