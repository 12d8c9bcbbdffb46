// The months of a list that runs by date, as a slider at the window's edge. It follows the scroll, and leads it.
import { firstInView } from "./address.js";
import { on, onShown } from "./events.js";

const KEY_REST_MS = 500;
const HEADER_PIXELS = 110; // a jump leaves the row before its month behind the search bar
const MONTH = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });
const slider = () => document.getElementById("scrubber");
let months = [];
let isHeld = false;
let keyTimer;

function label() {
  const [month] = months[slider().value];
  const text = month ? MONTH.format(new Date(month)) : "Undated";
  slider().ariaValueText = slider().nextElementSibling.textContent = text;
  slider().parentElement.style.setProperty("--along", slider().value / slider().max);
}

function follow() {
  const tile = slider() && !isHeld && firstInView(HEADER_PIXELS);
  if (!tile) return;
  const at = Number(tile.id.replace("at-", ""));
  slider().value = months.findLastIndex(([, position]) => position <= at);
  label();
}

/** Puts each year beside its first month, and leaves out those for which there is no room. */
function placeYears() {
  let free = -Infinity;
  for (const year of slider().parentElement.querySelectorAll("a")) {
    year.style.setProperty("--along", year.dataset.month / slider().max);
    year.classList.remove("unseen");
    const { top, bottom } = year.getBoundingClientRect();
    if (!year.classList.toggle("unseen", top < free)) free = bottom + 4;
  }
}

function jump(byKey) {
  const [, at] = months[slider().value];
  const tile = document.getElementById(`at-${at}`);
  isHeld = byKey;
  if (tile) return tile.scrollIntoView();
  const url = new URL(location);
  url.searchParams.set("at", at);
  url.hash = byKey ? "scrubber" : "";
  location.assign(url);
}

let byKey = false;
on("pointerdown", "#scrubber", () => ([isHeld, byKey] = [true, false]));
on("keydown", "#scrubber", () => (isHeld = byKey = true));
on("focusout", "#scrubber", () => (isHeld = false));
on("input", "#scrubber", label);
on("change", "#scrubber", () => {
  clearTimeout(keyTimer);
  keyTimer = setTimeout(jump, byKey ? KEY_REST_MS : 0, byKey);
});
for (const type of ["wheel", "touchend", "pointerup"]) addEventListener(type, () => (isHeld = false), { passive: true });
addEventListener("scroll", follow, { passive: true });
addEventListener("resize", () => slider() && placeYears());
onShown(() => {
  if (!slider()) return;
  months = JSON.parse(slider().dataset.months);
  placeYears();
  follow();
});
