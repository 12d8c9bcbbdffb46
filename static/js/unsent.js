// What is typed, ticked or opened, but not yet sent, outlasts a refresh of the page that holds it.
import { stateOf } from "./address.js";
import { onSwap } from "./events.js";

const all = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const fields = () => all("input:not([type=hidden], [type=file]), textarea");

/** A page may have one form for each folder or tag. Their hidden values tell them apart. */
function nameOfForm(form) {
  const hidden = [...form?.querySelectorAll("[type=hidden]:not([name=csrf_token])") ?? []];
  return [form?.getAttribute("action"), ...hidden.map((each) => each.value)].join("\n");
}

const nameOf = (field) => [nameOfForm(field.form), field.name, isTick(field) ? field.value : ""].join("\n");
const nameOfDetails = (details) => details.id || nameOfForm(details.querySelector("form")) || undefined;

let state; // by the time of the swap, the address is already the new one
document.addEventListener("htmx:after:request", () => { state = stateOf(location); });

onSwap((ctx) => {
  if (stateOf(ctx.response.raw.url) !== state) return undefined;
  const sent = nameOfForm(ctx.request.form);
  const unsent = new Map(fields()
    .filter((field) => (isTick(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue)
      || field === document.activeElement)
    .filter((field) => !sent || nameOfForm(field.form) !== sent || typedSince(field, ctx.request.body))
    .map((field) => [nameOf(field), { field, focused: field === document.activeElement }]));
  const opened = all("details[open]").map(nameOfDetails).filter((name) => name && name !== sent);
  const scrolled = document.querySelector(".panel")?.scrollTop;

  return () => {
    for (const details of all("details")) details.open ||= opened.includes(nameOfDetails(details));
    if (unsent.size) for (const field of fields()) restore(field, unsent.get(nameOf(field)));
    document.querySelector(".panel")?.scrollTo(0, scrolled);
  };
});

/** Whether the next word is being typed while the last is on its way. */
const typedSince = (field, body) => !isTick(field) && body && !body.getAll(field.name).includes(field.value);

function restore(field, earlier) {
  if (!earlier) return;
  if (isTick(field)) field.checked = earlier.field.checked;
  else field.value = earlier.field.value;
  if (!earlier.focused) return;
  field.focus({ preventScroll: true });
  const { selectionStart, selectionEnd } = earlier.field;
  if (selectionStart !== null) field.setSelectionRange(selectionStart, selectionEnd);
}
