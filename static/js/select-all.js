// "All" stands for every hit, on the page or not. The form then names only the exceptions.
import { on } from "./events.js";
import { showCount } from "./selection.js";

const isAll = () => document.getElementById("select-all")?.checked;
// A later batch may bring photos that were indexed after the page, which "All" does not stand for.
const isAmongAll = (pick) => !pick.closest(".guess") && pick.value <= parseInt(document.getElementById("snapshot").value);
const hitPicks = () => [...document.querySelectorAll(".tile .pick")].filter(isAmongAll);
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
  for (const pick of document.querySelectorAll(".pick:checked")) if (!isAmongAll(pick)) fields.append("photo", pick.value);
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
  for (const name of ["all", "snapshot", "q", "sort", "photo", "except"]) {
    if (fields.has(name)) url.searchParams.set(name, fields.getAll(name).join(","));
    else url.searchParams.delete(name);
  }
  link.href = url;
});
