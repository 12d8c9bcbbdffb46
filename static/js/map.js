// The map of a query's results. The server clusters the photos and chooses the towns for each view.
import { record } from "./address.js";
import { onShown } from "./events.js";
import { drawOutlines } from "./outlines.js";

const MARKER = 56;
const [LETTER, LINE] = [7, 18]; // of a town's name, in pixels
const WORLD = [[-85, -180], [85, 180]];
const WORLD_AT_ZOOM_1 = 512; // pixels
const TOWN_ZOOM = 7; // further out, one marker holds several towns
const FIRST_ZOOM = 11;
const CLOSEST_ZOOM = 18;
let map;

const corners = ([south, west, north, east]) => [[south, west], [north, east]];
const clamp = (value, most) => Math.max(-most, Math.min(value, most));

function edges(bounds) {
  const sides = [bounds.getSouth(), bounds.getWest(), bounds.getNorth(), bounds.getEast()];
  return sides.map((degrees, side) => clamp(degrees, side % 2 ? 180 : 90).toFixed(5));
}

function withParameters(address, parameters) {
  const url = new URL(address, location);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

const element = (name, properties) => Object.assign(document.createElement(name), properties);

const pointOf = ({ latitude, longitude }) => map.project([latitude, longitude]);

/** A name that photos would cover moves below them if they were taken there, and else is left out. */
function townMarker(town, clusters) {
  const point = pointOf(town);
  const reach = MARKER / 2 + (town.name.length * LETTER) / 2;
  const covers = ({ x, y }) => Math.abs(x - point.x) < reach && Math.abs(y - point.y) < MARKER / 2 + LINE / 2;
  const cover = clusters.map(pointOf).find(covers);
  if (cover && (map.getZoom() < TOWN_ZOOM || cover.distanceTo(point) > LINE)) return null;
  if (cover) point.y = cover.y + MARKER / 2 + LINE / 2;
  const icon = L.divIcon({ className: "town", html: element("span", { textContent: town.name }), iconSize: [0, 0] });
  return L.marker(map.unproject(point), { icon, interactive: false, keyboard: false, zIndexOffset: -1e5 });
}

/** A link to its photos. A plain click zooms in instead, as long as that would part them. */
function clusterMarker({ latitude, longitude, count, photo, area }, search) {
  const address = new URL(`photos/${photo}`, location);
  const link = element("a", { href: count > 1 ? withParameters(search, { area }) : address });
  const said = `${count.toLocaleString("en")} photo${count > 1 ? "s" : ""}`;
  link.append(element("img", { src: `${address}/thumbnail`, alt: said, draggable: false }));
  if (count > 1) link.append(element("span", { textContent: count.toLocaleString("en"), ariaHidden: "true" }));
  const [southWest, northEast] = corners(area).map((corner) => map.project(corner, CLOSEST_ZOOM));
  link.addEventListener("click", (event) => {
    // Leaflet remembers a drag until the next one starts. A click by the keyboard has no `detail`.
    if (event.detail && map.dragging.moved()) return event.preventDefault();
    const parts = map.getZoom() < FIRST_ZOOM + 3 && southWest.distanceTo(northEast) > 4 * MARKER;
    if (!parts || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    map.flyToBounds(corners(area), { padding: [MARKER, MARKER], duration: 0.4 });
  });
  const icon = L.divIcon({ className: "cluster", html: link, iconSize: [MARKER, MARKER] });
  return L.marker([latitude, longitude], { icon, keyboard: false });
}

async function show() {
  const frame = document.getElementById("map");
  if (frame === map?.getContainer()) return;
  map?.remove();
  map = undefined;
  if (!frame) return;
  await import("../vendor/leaflet/leaflet.js");
  const { area, query, tiles, clusters, search } = frame.dataset;
  const minZoom = frame.clientWidth < WORLD_AT_ZOOM_1 + 2 * MARKER ? 0 : 1; // so that a phone can show all of it
  map = L.map(frame, { attributionControl: false, preferCanvas: true, minZoom, maxZoom: CLOSEST_ZOOM, maxBounds: WORLD });
  const view = new URL(location).searchParams.get("view")?.split(",").map(Number);
  const wasMoved = view?.length === 3 && view.every(Number.isFinite);
  if (wasMoved) map.setView(view.slice(0, 2), view[2]);
  else map.fitBounds(corners(area.split(",").map(Number)), { padding: [MARKER, MARKER], maxZoom: FIRST_ZOOM });
  if (tiles) L.tileLayer(tiles, { noWrap: true, bounds: WORLD, referrerPolicy: "origin" }).addTo(map);
  else drawOutlines(map);

  const markers = L.layerGroup().addTo(map);
  let latest;
  async function load() {
    const view = { q: query, area: edges(map.getBounds().pad(0.1)), zoom: Math.round(map.getZoom()) };
    const asked = (latest = fetch(withParameters(clusters, view)).then((response) => response.json()));
    const found = await asked.catch(() => ({}));
    if (asked !== latest || !found.clusters) return; // the next move asks again
    markers.clearLayers();
    if (!tiles) for (const town of found.towns) townMarker(town, found.clusters)?.addTo(markers);
    for (const cluster of found.clusters) markers.addLayer(clusterMarker(cluster, search));
  }
  function offerArea() {
    const link = document.getElementById("search-area");
    Object.assign(link, { hidden: false, href: withParameters(search, { area: edges(map.getBounds()) }) });
  }
  map.on("moveend", () => {
    const { lat, lng } = map.getCenter();
    record(withParameters(location.href, { view: [lat.toFixed(5), lng.toFixed(5), map.getZoom()] }), null);
    offerArea();
    load();
  });
  if (wasMoved) offerArea();
  load();
}

onShown(show);
