// The link between a tag and its region in the photo view. Both carry the tag's name as `data-tag`.
import { on } from "./events.js";

const REST_MS = 1500;
const DOUBLE_CLICK_MS = 300;

let touched = false;
let restTimer;
let searchTimer;

const nameAt = (element) => element.closest("[data-tag]")?.dataset.tag;
const regionOf = (name) => [...document.querySelectorAll(".region")].find((each) => each.dataset.tag === name);

function light(name) {
  clearTimeout(restTimer);
  for (const element of document.querySelectorAll("[data-tag]")) {
    element.classList.toggle("lit", element.dataset.tag === name);
  }
  const [badge, region] = [document.getElementById("region-name"), regionOf(name)];
  if (!badge) return;
  badge.hidden = !region;
  badge.querySelector("span").textContent = name ?? "";
  if (region) badge.href = region.getAttribute("href");
}

// Only a mouse that moves is pointing. One that rests on the photo is just out of the way.
let pointer;
on("pointermove", ".viewer", (event) => {
  const moved = pointer && (event.screenX !== pointer.screenX || event.screenY !== pointer.screenY);
  const onPhoto = event.target.closest(".canvas");
  pointer = event;
  if (event.pointerType === "touch" || event.buttons || (onPhoto && !moved)) return;
  light(nameAt(event.target));
  if (onPhoto) restTimer = setTimeout(light, REST_MS);
});
document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "touch" || light());
on("focusin", ".viewer", ({ target }) => target.matches(":focus-visible") && light(nameAt(target)));

document.addEventListener("pointerdown", (event) => {
  touched = event.pointerType === "touch";
  clearTimeout(searchTimer);
});

// A finger cannot point without pressing, so on the photo a tap only lights. The name that appears searches.
// A click searches, unless it turns out to be half of a double click.
on("click", ".canvas", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const region = event.target.closest(".region");
  if (event.detail > 1) light();
  else if (touched) light(region?.matches(".lit") ? undefined : region?.dataset.tag);
  else if (region) searchTimer = setTimeout(() => location.assign(region.getAttribute("href")), DOUBLE_CLICK_MS);
});

// In the list, the first tap on a tag shows its region, and the second searches.
on("click", ".panel [data-tag]", (event, row) => {
  if (!touched || !event.detail || event.target.closest("form, .round")) return;
  if (row.matches(".lit") || !regionOf(row.dataset.tag)) return;
  event.preventDefault();
  light(row.dataset.tag);
  regionOf(row.dataset.tag).scrollIntoView({ block: "nearest" });
});
