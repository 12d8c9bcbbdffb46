// Draws the shipped coasts and borders under a Leaflet map.

const FINE_FROM_ZOOM = 6;
const NONE_FROM_ZOOM = 13; // they are a kilometre off, which here would put a street in the sea
const loaded = {};

/** A ring that crosses the 180th meridian runs on past it, and so is drawn on both sides of the world. */
function flattened(ring) {
  let before = ring[0][0];
  const points = ring.map(([east, north]) => [north, (before = east + 360 * Math.round((before - east) / 360))]);
  if (Math.abs(before - ring[0][0]) > 180) points.push([-90, before], [-90, ring[0][0]]); // Antarctica
  const bounds = L.latLngBounds(points);
  const shift = bounds.getEast() > 180 ? -360 : bounds.getWest() < -180 ? 360 : 0;
  return shift ? [points, points.map(([north, east]) => [north, east + shift])] : [points];
}

/** A polygon's coast is its longest ring. Antarctica's first is a circle round the pole. */
const longer = (one, other) => (other.length > one.length ? other : one);

async function read(scale) {
  const [atlas] = await Promise.all([
    fetch(new URL(`../vendor/world-atlas/countries-${scale}.json`, import.meta.url)).then((response) => response.json()),
    import("../vendor/topojson/topojson-client.min.js"),
  ]);
  return topojson.feature(atlas, atlas.objects.countries).features
    .flatMap(({ geometry }) => (geometry?.type === "Polygon" ? [geometry.coordinates] : geometry?.coordinates ?? []))
    .flatMap((rings) => flattened(rings.reduce(longer)))
    .map((points) => ({ points, bounds: L.latLngBounds(points) }));
}

export function drawOutlines(map) {
  const land = L.layerGroup().addTo(map);
  const frame = map.getContainer();
  async function draw() {
    const scale = map.getZoom() < FINE_FROM_ZOOM ? "50m" : "10m";
    const rings = await (loaded[scale] ??= read(scale));
    if (!frame.isConnected) return;
    const { color, borderTopColor } = getComputedStyle(frame);
    const style = { fillColor: color, fillOpacity: 1, color: borderTopColor, weight: 1, interactive: false };
    const view = map.getBounds().pad(0.3);
    land.clearLayers();
    if (frame.classList.toggle("inland", map.getZoom() >= NONE_FROM_ZOOM)) return;
    for (const { points, bounds } of rings) if (view.intersects(bounds)) land.addLayer(L.polygon(points, style));
  }
  map.on("moveend", draw);
  draw();
}
