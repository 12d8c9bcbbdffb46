// A picture that is chosen, pasted or dropped goes through the one upload form.
import { on } from "./events.js";
import { showFailure } from "./messages.js";

const input = document.getElementById("upload");
let draggingOwnPhoto = false;

function search(file) {
  // Browsers report a refused upload as a broken connection, so the limit is checked here too.
  const limit = Number(input.dataset.limit);
  if (file.size > limit) {
    input.value = "";
    showFailure(`${file.name} is over the limit of ${Math.round(limit / 2 ** 20)} MB.`);
    return;
  }
  const transfer = new DataTransfer();
  transfer.items.add(file);
  input.files = transfer.files;
  input.form.submit();
}

const bringsFile = (event) => input && !draggingOwnPhoto && event.dataTransfer.types.includes("Files");
const showTarget = (shown) => document.body.classList.toggle("dropping", shown);

on("change", "#upload", () => input.files.length && search(input.files[0]));
if (input?.files.length) search(input.files[0]); // chosen before this script had arrived
// Or the same file could not be chosen again after Back.
addEventListener("pageshow", (event) => event.persisted && input?.form.reset());

document.addEventListener("paste", (event) => {
  const [file] = event.clipboardData.files;
  // Text copied from an office program comes with a picture of itself.
  const meantAsText = event.target.matches("input") && event.clipboardData.getData("text/plain");
  if (!input || !file || meantAsText) return;
  event.preventDefault();
  search(file);
});

document.addEventListener("dragstart", () => { draggingOwnPhoto = true; });
document.addEventListener("dragend", () => { draggingOwnPhoto = false; });
document.addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
document.addEventListener("dragover", (event) => {
  if (!bringsFile(event) || event.target.matches("input[type=file]")) return;
  event.preventDefault();
  showTarget(true);
});
document.addEventListener("drop", (event) => {
  showTarget(false);
  if (!bringsFile(event) || event.target.matches("input[type=file]")) return;
  event.preventDefault();
  search(event.dataTransfer.files[0]);
});
