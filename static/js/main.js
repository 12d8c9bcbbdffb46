// Every module listens on the document, so nothing needs wiring again after htmx swaps a part of the page.
import "./address.js";
import "./box.js";
import "./menus.js";
import "./messages.js";
import "./search-box.js";
import "./selection.js";
import "./upload.js";
import "./viewer.js";
import "./zoom.js";
