// The message at the foot of the page, and what becomes of a request that fails.
import { on } from "./events.js";

const NO_ANSWER = "Sightwords did not answer. Is it still running?";
const PROXY_FAILURES = [502, 503, 504];
const RETRY_MS = 3000;

const toast = document.getElementById("toast");

export function showFailure(text) {
  if (toast.querySelector(".failed > span")?.textContent === text) return; // or it is read out at every poll
  const message = document.getElementById("failure").content.cloneNode(true);
  message.querySelector("span").textContent = text;
  toast.replaceChildren(message);
}

on("click", "#dismiss", () => toast.replaceChildren());

// A failure, or a message that offers Undo, stays until it is dismissed or replaced; the others fade by CSS.
on("animationend", ".toast", () => toast.replaceChildren());

function unanswered(source) {
  showFailure(NO_ANSWER);
  // Polls ask again by themselves. The ends of a grid ask only as they come into view.
  if (source?.matches("#more, #earlier")) setTimeout(() => source.isConnected && source.click(), RETRY_MS);
}

document.addEventListener("htmx:error", (event) => unanswered(event.detail.ctx?.sourceElement));
document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.raw.ok && toast.querySelector("span")?.textContent === NO_ANSWER) toast.replaceChildren();
});

// htmx would swap an error page in, in place of what was typed or scrolled to.
document.addEventListener("htmx:before:swap", (event) => {
  const { sourceElement, response, text } = event.detail.ctx;
  if (response.raw.ok) return;
  event.preventDefault();
  const cause = new DOMParser().parseFromString(text, "text/html").getElementById("error")?.textContent;
  if (!cause && PROXY_FAILURES.includes(response.status)) unanswered(sourceElement);
  else showFailure(cause ?? "That did not work.");
});
