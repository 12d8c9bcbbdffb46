// The text of a photo: copying it, and showing where a line stands.
import { on } from "./events.js";

on("click", "#copy-text", (event, button) => {
  getSelection().selectAllChildren(document.querySelector(".transcript"));
  // Unlike navigator.clipboard, this also works on a home network without TLS.
  if (document.execCommand("copy")) button.textContent = "Copied";
});

on("pointerover", ".viewer", (event) => {
  const marker = document.getElementById("line-marker");
  if (!marker) return;
  const box = event.target.closest(".transcript [data-box]")?.dataset.box.split(" ") ?? [0, 0, 0, 0];
  ["x", "y", "width", "height"].forEach((name, at) => marker.setAttribute(name, `${box[at] * 100}%`));
});
