// A lesson lives in the address. What is ticked or marked on a page goes along, by whichever link it is left.
import { record } from "./address.js";
import { on } from "./events.js";

const FIELDS = /^(photo|offered|marked|answer-\d+)$/;

/** What has changed since the page was made, as `Draft.requested` reads it. */
function changes() {
  const changed = [...document.querySelectorAll(".answers input, .picking .pick")]
    .filter((field) => field.checked !== field.defaultChecked)
    .filter((field) => field.checked || field.type === "checkbox")
    .map((field) => [field.checked ? field.name : "offered", field.value]);
  const marking = document.querySelector(".marking");
  if (!marking) return changed;
  const chosen = [...marking.querySelectorAll(".chosen")].map((each) => each.dataset.region);
  return [["marked", [marking.dataset.photo, ...chosen].join(".")]];
}

function withChanges(address) {
  const url = new URL(address, location);
  const kept = [...url.searchParams].filter(([name]) => !FIELDS.test(name));
  url.search = new URLSearchParams([...kept, ...changes()]);
  return url;
}

on("click", "main a[href*='/teach/'][href*='name=']:not(.segment, #more, #earlier)", (event, link) => {
  link.href = withChanges(link.href);
}, true);

// Marking needs nothing from the server, so no click has to wait for the one before it.
let lastSegment;
on("click", ".segment", (event, segment) => {
  event.preventDefault();
  if (event.detail > 1 && segment === lastSegment) return;
  lastSegment = segment;
  const chosen = segment.classList.toggle("chosen");
  segment.ariaLabel = segment.ariaLabel.replace(/^\w+/, chosen ? "Unmark" : "Mark");
  record(withChanges(location), null);
});
