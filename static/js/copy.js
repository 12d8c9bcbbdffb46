// A button with `data-copy` copies the field, or the text, of that id.
import { on } from "./events.js";

on("click", "[data-copy]", (event, button) => {
  const source = document.getElementById(button.dataset.copy);
  if (source.matches("input")) source.select();
  else getSelection().selectAllChildren(source);
  // Unlike navigator.clipboard, this also works on a home network without TLS.
  if (document.execCommand("copy")) button.textContent = "Copied";
});
