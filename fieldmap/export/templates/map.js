// A result is one flight over one field. Its parts, one for each layer, are in metres from the field's origin.
// Results come in rising order of preference. Users' text reaches the page only through textContent.
const byId = (id) => document.getElementById(id);
const { views, results, texts } = JSON.parse(byId("data").textContent);
const OUTSIDE = "@", POINT_PX = 3.5, MAX_ZOOM = 25;
const map = L.map("map", { maxZoom: MAX_ZOOM, attributionControl: false });
const labels = L.layerGroup().addTo(map);
let view, framed, shown = [];

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

function pathOf(rings) {
  return new Path2D(rings.map((ring) => "M" + ring.join("L") + "Z").join(""));
}

/** From a result's metres to pixels, counted from `corner`. */
function placing(result, zoom, corner) {
  const [at, east, north] = result.anchors.map((anchor) => map.project(anchor, zoom).subtract(corner));
  const x = east.subtract(at).divideBy(100), y = north.subtract(at).divideBy(100);
  return new DOMMatrix([x.x, x.y, y.x, y.y, at.x, at.y]);
}

const gridPlacing = ({ transform: [a, b, c, d, e, f] }) => new DOMMatrix([a, d, b, e, c, f]);
const entryOf = (letter) => view.legend[letter.charCodeAt(0) - 65];

/** A grid as pictures of one pixel a cell: its colours, and which of its cells are interpolated. */
function picturesOf(part) {
  const letters = part.classes[view.column], { width } = part.grid;
  const colours = new ImageData(width, letters.length / width), guessed = new ImageData(width, colours.height);
  const bytes = view.legend.map(([colour]) => [1, 3, 5].map((at) => parseInt(colour.substr(at, 2), 16)).concat(255));
  for (let at = 0, row = 0; at < letters.length; at++) {
    if (letters[at] === OUTSIDE) continue;
    colours.data.set(bytes[letters.charCodeAt(at) - 65], 4 * at);
    if (part.flags.measured[row++] === "0") guessed.data[4 * at + 3] = 255;
  }
  return [colours, guessed].map((image) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height: image.height });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  });
}

function drawGrid(context, { part, pictures, outline }, matrix) {
  const hatch = context.canvas.cloneNode().getContext("2d");
  [context, hatch].forEach((target, at) => {
    target.save();
    target.imageSmoothingEnabled = false;
    target.setTransform(matrix);
    target.clip(outline, "evenodd");
    target.setTransform(matrix.multiply(gridPlacing(part.grid)));
    target.drawImage(pictures[at], 0, 0);
    target.restore();
  });
  hatch.globalCompositeOperation = "source-in";
  hatch.strokeStyle = "#fffa";
  for (let x = 0; x <= 512; x += 8) { hatch.moveTo(x, 0); hatch.lineTo(x - 256, 256); }
  hatch.stroke();
  context.drawImage(hatch.canvas, 0, 0);
}

function drawPoints(context, { part }, { a, b, c, d, e, f }) {
  const letters = part.classes[view.column], { points } = part;
  for (let row = 0; row < letters.length; row++) {
    const east = points[2 * row], north = points[2 * row + 1];
    const x = a * east + c * north + e, y = b * east + d * north + f;
    if (Math.max(Math.abs(x - 128), Math.abs(y - 128)) > 128 + POINT_PX) continue;
    context.fillStyle = entryOf(letters[row])[0];
    context.fillRect(x - POINT_PX / 2, y - POINT_PX / 2, POINT_PX, POINT_PX);
  }
}

function inPixels(path, matrix) {
  const moved = new Path2D();
  moved.addPath(path, matrix);
  return moved;
}

const tiles = new (L.GridLayer.extend({
  createTile(place) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
    const context = canvas.getContext("2d"), corner = place.multiplyBy(256);
    const box = L.latLngBounds([[-4, -4], [260, 260]].map((offset) => map.unproject(corner.add(offset), place.z)));
    for (const item of shown.filter(({ result }) => box.intersects(result.bounds))) {
      const matrix = placing(item.result, place.z, corner);
      if (item.pictures) drawGrid(context, item, matrix);
      if (item.part.points) drawPoints(context, item, matrix);
      item.shapes.forEach((shape, row) => {
        context.fillStyle = entryOf(item.part.classes[view.column][row])[0];
        context.fill(inPixels(shape, matrix), "evenodd");
      });
      context.lineWidth = 1.5;
      context.stroke(inPixels(item.outline, matrix));
    }
    return canvas;
  },
}))({ maxZoom: MAX_ZOOM });

/** The place in `classes` and the row of values under a click, if any. */
function find({ result, part, outline, shapes }, latlng) {
  const matrix = placing(result, map.getZoom(), map.project(latlng)), { x, y } = matrix.inverse().transformPoint({});
  const probe = document.createElement("canvas").getContext("2d");
  if (!probe.isPointInPath(outline, x, y, "evenodd")) return null;
  let row = shapes.findIndex((shape) => probe.isPointInPath(shape, x, y, "evenodd"));
  if (part.grid) {
    const letters = part.classes[view.column], cell = gridPlacing(part.grid).inverse().transformPoint({ x, y });
    const at = Math.floor(cell.y) * part.grid.width + Math.floor(cell.x);
    if (cell.x < 0 || cell.x >= part.grid.width || (letters[at] || OUTSIDE) === OUTSIDE) return null;
    return { at, row: letters.slice(0, at).split(OUTSIDE).join("").length };
  }
  for (let at = 0, nearest = (3 * POINT_PX) / matrix.a; part.points && at < part.points.length; at += 2) {
    const distance = Math.hypot(part.points[at] - x, part.points[at + 1] - y);
    if (distance < nearest) [row, nearest] = [at / 2, distance];
  }
  return row < 0 ? null : { at: row, row };
}

function describe({ result, part }, { at, row }) {
  const [value, low, high] = ["", "_low", "_high"].map((end) => (part.numbers[view.column + end] || "").split(",")[row]);
  const range = low ? ` (${low} – ${high})` : "";
  const figure = value ? value + range : entryOf(part.classes[view.column][at])[1];
  const marks = Object.entries(part.flags)
    .filter(([name, digits]) => digits[row] === (name === "measured" ? "0" : "1"))
    .map(([name]) => texts[name === "measured" ? "interpolated" : name]);
  const lines = [result.flight, `${view.title}: ${figure}`, ...marks];
  return element("div", "", element("b", result.field), ...lines.map((line) => element("div", line)));
}

function show() {
  view = views[byId("view").selectedIndex];
  const flight = byId("flight").value, partOf = (result) => {
    const part = view && result.parts[view.layer];
    return part && view.column in part.classes ? part : null;
  };
  // Each field shows one result: the best of those that have this map, or else the best of all.
  const flown = results.filter((result) => !flight || result.flight === flight);
  const chosen = new Map([...flown, ...flown.filter(partOf)].map((result) => [result.fieldId, result]));
  shown = [...chosen.values()].map((result) => {
    const part = partOf(result) || {}, shapes = (part.shapes || []).map(pathOf);
    return { result, part, shapes, outline: pathOf(result.outline), pictures: part.grid && picturesOf(part) };
  });
  results.forEach((result, at) => (byId(`result${at}`).hidden = chosen.get(result.fieldId) !== result));
  labels.clearLayers();
  for (const { result } of shown.length > 60 ? [] : shown) {
    L.tooltip(result.label, { content: element("span", result.field), direction: "center", permanent: true }).addTo(labels);
  }
  byId("classes").textContent = "";
  for (const [colour, label] of view ? view.legend : []) {
    const swatch = element("i", "");
    swatch.style.background = colour;
    byId("classes").append(element("div", "", swatch, label));
  }
  if (view) byId("classes").prepend(element("b", view.title));
  byId("hatched").hidden = !shown.some(({ part }) => part.grid && part.flags.measured.includes("0"));
  const drawn = shown.filter(({ part }) => part.classes);
  const bounds = L.latLngBounds((drawn.length ? drawn : shown).flatMap(({ result }) => result.bounds));
  map.invalidateSize();
  if (!framed || !framed.equals(bounds, 1e-5)) map.fitBounds((framed = bounds), { padding: [20, 20] });
  map.closePopup();
  tiles.addTo(map).redraw();
}

map.on("click", ({ latlng }) => {
  for (const item of shown.filter(({ result }) => L.latLngBounds(result.bounds).contains(latlng))) {
    const found = find(item, latlng);
    if (found) return map.openPopup(describe(item, found), latlng);
  }
});
results.forEach((result, at) => (byId(`result${at}`).querySelector("button").onclick = () => map.fitBounds(result.bounds)));
byId("view").onchange = byId("flight").onchange = show;
L.control.scale({ imperial: false }).addTo(map);
if (results.length) show();
