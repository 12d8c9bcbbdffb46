// The keyboard and pointer side of the completion list. The server renders its options.
import { on, onShortcut } from "./events.js";

const box = document.getElementById("q");
const list = document.getElementById("completions");

const options = () => [...list.querySelectorAll("[role=option]")];
const active = () => list.querySelector("[aria-selected=true]");

function highlight(option) {
  for (const each of options()) each.ariaSelected = each === option;
  if (option) box.setAttribute("aria-activedescendant", option.id);
  else box.removeAttribute("aria-activedescendant");
  option?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function setOpen(open) {
  list.hidden = !open;
  // The page makes room for the list once, and keeps it: nothing may move under a click that closes the list.
  if (open && options().length) document.body.classList.add("completing");
  box.ariaExpanded = open && options().length > 0;
  highlight(null);
}

function accept(option) {
  box.value = option.dataset.query;
  setOpen(false);
  // A field's name still needs its value.
  if (box.value.endsWith(":")) box.dispatchEvent(new Event("input", { bubbles: true }));
  else box.form.submit();
}

on("htmx:after:settle", "#completions", () => setOpen(document.activeElement === box));
on("focusout", "#q", () => setOpen(false));
on("mousedown", "#completions", (event) => event.preventDefault()); // keeps the focus in the box
on("click", "#completions [role=option]", (event, option) => accept(option));

on("keydown", "#q", (event) => {
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    if (list.hidden) setOpen(true);
    const stops = [null, ...options()];
    highlight(stops.at((stops.indexOf(active()) + step) % stops.length));
  } else if (event.key === "Enter" && active()) accept(active());
  else if (event.key === "Escape" && box.ariaExpanded === "true") setOpen(false);
  else return;
  event.preventDefault();
});

onShortcut((event) => {
  if (event.key !== "/" || !box) return;
  event.preventDefault();
  box.select();
  box.focus();
});
