// A button with `data-copy` copies the field of that id.
import { on } from "./events.js";

on("click", "[data-copy]", async (event, button) => {
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // A page that came over plain HTTP has no clipboard to write to.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.textContent = "Copied";
});
