// Every module listens on the document, so nothing needs wiring again after htmx swaps a part of the page.
import "./address.js";
import "./box.js";
import "./copy.js";
import "./details.js";
import "./gestures.js";
import "./lessons.js";
import "./map.js";
import "./menus.js";
import "./messages.js";
import "./once.js";
import "./player.js";
import "./regions.js";
import "./scrubber.js";
import "./search-box.js";
import "./select-all.js";
import "./selection.js";
import "./tabs.js";
import "./text.js";
import "./unsent.js";
import "./upload.js";
import "./viewer.js";
import "./zoom.js";

// htmx would wait a turn longer, in which a key could load a page that it should swap in.
document.addEventListener("DOMContentLoaded", () => htmx.process(document.body));
