// Pointing at a line of a photo's text shows where it stands.
import { on } from "./events.js";

on("pointerover", ".viewer", (event) => {
  const marker = document.getElementById("line-marker");
  if (!marker) return;
  const box = event.target.closest(".transcript [data-box]")?.dataset.box.split(" ") ?? [0, 0, 0, 0];
  ["x", "y", "width", "height"].forEach((name, at) => marker.setAttribute(name, `${box[at] * 100}%`));
});
