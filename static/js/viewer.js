// The photo view: keys, closing, and the link between a tag and its region.
import { on, onShortcut } from "./events.js";

const BUTTON_OF_KEY = {
  ArrowLeft: "previous", ArrowRight: "next", Escape: "close", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
};

onShortcut((event) => document.getElementById(BUTTON_OF_KEY[event.key])?.click());

// Stepping between photos adds no history, so Back is the page that opened this one, scrolled as it was.
on("click", "#close", (event) => {
  const from = document.referrer && new URL(document.referrer);
  const canGoBack = window.navigation?.canGoBack ?? history.length > 1;
  if (from.origin !== location.origin || from.pathname === "/sign-in" || !canGoBack) return;
  event.preventDefault();
  history.back();
});

// The next preview may have to be made first, so ask for it once this one has arrived.
on("load", "#preview", () => {
  const next = document.getElementById("next");
  if (next) new Image().src = next.dataset.preview;
}, true);

function light(name) {
  for (const element of document.querySelectorAll("[data-tag]")) {
    element.classList.toggle("lit", element.dataset.tag === name);
  }
  document.getElementById("region-name").textContent = document.querySelector(".region.lit") ? name : "";
}

let litBeforeTouch = true;

on("pointerover", ".viewer", (event) => {
  const element = event.target.closest("[data-tag]");
  litBeforeTouch = event.pointerType !== "touch" || element?.classList.contains("lit");
  light(element?.dataset.tag);
});
on("focusin", ".viewer", (event) => light(event.target.closest("[data-tag]")?.dataset.tag));

// A finger cannot point without pressing: its first tap names the region, and the second searches.
on("click", ".region", (event) => litBeforeTouch || event.preventDefault());
