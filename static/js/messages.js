import { on } from "./events.js";

const toast = document.getElementById("toast");

export function showFailure(text) {
  const message = document.createElement("div");
  message.className = "toast failed";
  message.textContent = text;
  toast.replaceChildren(message);
}

on("click", "#dismiss", () => toast.replaceChildren());

// A message that offers Undo stays until it is dismissed or the page changes; the others fade by CSS.
on("animationend", ".toast", () => toast.replaceChildren());

document.addEventListener("htmx:error", () => showFailure("Sightwords did not answer. Is it still running?"));

// htmx swaps error responses too. A whole error page belongs in <main> only: elsewhere, keep what is shown.
document.addEventListener("htmx:before:swap", (event) => {
  const { target, response, text } = event.detail.ctx;
  if (response.raw.ok || target.id === "main") return;
  event.preventDefault();
  const page = new DOMParser().parseFromString(text, "text/html");
  showFailure(page.getElementById("error")?.textContent ?? "That did not work.");
});
