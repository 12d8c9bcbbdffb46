// Menus are <details> elements. This adds what they lack: closing on Escape, or when attention moves elsewhere.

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

// A menu that asks for one thing is ready for it to be typed.
document.addEventListener("toggle", ({ target }) => {
  const field = target.matches(".menu[open]") && target.querySelector("[data-first]");
  if (!field) return;
  field.focus();
  field.select();
}, true);
