// Menus are <details> elements. This adds what they lack: closing on Escape, or when attention moves elsewhere.

const MARGIN = 6;

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("focusin", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key !== "Escape" || !menu) return;
  event.preventDefault();
  menu.open = false;
  menu.querySelector("summary").focus();
}, true);

/** Which side of its button has room depends on where the row has wrapped. */
function keepOnScreen(popup) {
  popup.style.translate = "";
  const { left, right } = popup.getBoundingClientRect();
  const shift = Math.max(MARGIN - left, Math.min(document.documentElement.clientWidth - MARGIN - right, 0));
  if (shift) popup.style.translate = `${shift}px`;
}

document.addEventListener("toggle", ({ target }) => {
  if (!target.matches(".menu[open]")) return;
  for (const popup of target.querySelectorAll(".popup")) keepOnScreen(popup);
  const field = target.querySelector("[data-first]"); // of a menu that asks for one thing
  field?.focus();
  field?.select();
}, true);
