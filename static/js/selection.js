// Selection is a checkbox on each tile. This adds the count, Shift for a range, and picking by the whole tile.
import { on, onShortcut, onShown } from "./events.js";

const picked = () => document.querySelectorAll(".pick:checked");
let lastPick;

export function showCount() {
  const count = document.getElementById("selected-count");
  if (!count) return;
  // A lesson's examples count too where this search does not show them.
  const ids = new Set(count.dataset.earlier?.split(",").filter(Boolean));
  for (const pick of document.querySelectorAll(".pick")) ids[pick.checked ? "add" : "delete"](pick.value);
  const all = document.querySelector("#select-all:checked");
  // While photos are being indexed, the next batch of a list may repeat one.
  const shown = new Set([...document.querySelectorAll(".tile:not(.guess) .pick")].map((pick) => pick.value));
  const notShown = all ? Math.max(all.dataset.total - shown.size, 0) : 0;
  count.textContent = (ids.size + notShown).toLocaleString("en");
}

function pickRange(pick, extend) {
  const picks = [...document.querySelectorAll(".pick")];
  if (extend && picks.includes(lastPick)) {
    const [first, last] = [picks.indexOf(lastPick), picks.indexOf(pick)].sort((a, b) => a - b);
    for (const each of picks.slice(first, last + 1)) each.checked = pick.checked;
  }
  lastPick = pick;
  showCount();
}

on("click", ".pick", (event, pick) => pickRange(pick, event.shiftKey));

on("click", ".tile > .open", (event, link) => {
  const pick = link.parentElement.querySelector(".pick");
  if (!pick || !(picked().length || link.closest(".picking"))) return;
  event.preventDefault();
  pick.checked = !pick.checked;
  pickRange(pick, event.shiftKey);
});

onShortcut((event) => event.key === "Escape" && document.querySelector(".selection")?.reset());
onShown(() => queueMicrotask(showCount)); // after unsent.js has put the ticks back
addEventListener("pageshow", showCount); // the browser ticks the boxes again after Back
