"""The pages: a blueprint for each area, and what they share.

There is no build step. `static/vendor/` has htmx 4.0.2, Leaflet 1.9.4, topojson-client 3.1.0 and
world-atlas 2.0.2 (Natural Earth's outlines).

- Browsers keep `static/`, under an address that follows its content. Restart the server after a change there.
- The content security policy allows no inline script, `style` attribute or `eval`, so no `hx-on` or trigger
  filter. Shapes are SVG attributes, and a tile's aspect ratio is three classes.
- Every control is a link or a form. The `in_place` macro makes one replace `<main>` instead of loading a
  page, and `address.js` keeps the address true. A form's view redirects. If it refuses, the page stays.
- Such requests take turns. `once.js` drops the second half of a double click, and `unsent.js` carries unsent
  input over a swap. A script is one file, imported by `main.js`, that listens through `events.js`.
- A page shows an error's `cause`. Words about commands and options belong in `with_advice`.
"""
