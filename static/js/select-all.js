// "All" stands for every hit, on the page or not. The form then names only the exceptions.
import { on } from "./events.js";
import { showCount } from "./selection.js";

const isAll = () => document.getElementById("select-all")?.checked;
const hitPicks = () => [...document.querySelectorAll(".tile:not(.guess) .pick")];
const seen = new WeakSet();

function tickHits(picks, checked) {
  for (const pick of picks) {
    pick.checked = checked;
    seen.add(pick);
  }
  showCount();
}

function nameExceptions(fields) {
  if (!isAll()) return fields;
  fields.delete("photo");
  fields.delete("except");
  for (const pick of document.querySelectorAll(".guess .pick:checked")) fields.append("photo", pick.value);
  for (const pick of hitPicks()) if (!pick.checked) fields.append("except", pick.value);
  return fields;
}

on("change", "#select-all", () => tickHits(hitPicks(), isAll()));
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (isAll() && ctx.target.id === "grid") tickHits(hitPicks().filter((pick) => !seen.has(pick)), true);
});
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id === "selection") nameExceptions(ctx.request.body);
});
// With the last tick gone the bar closes, and must not come back meaning everything.
on("click", ".grid", () => {
  if (isAll() && !document.querySelector(".pick:checked")) document.getElementById("selection").reset();
});

on("click", "[data-selection]", (event, link) => {
  const fields = nameExceptions(new FormData(document.getElementById("selection")));
  const url = new URL(link.href);
  for (const name of ["all", "q", "sort", "photo", "except"]) {
    if (fields.has(name)) url.searchParams.set(name, fields.getAll(name).join(","));
    else url.searchParams.delete(name);
  }
  link.href = url;
});
