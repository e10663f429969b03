// Keeps a Leaflet map in step with the scene that parts/maps.py describes.
window.fieldmap = (() => {
  const tiles = new Map();
  let map, scene, shapes, tags, sketch, sketchBar, zoomBar;
  let corners = [];
  let untouched = true;

  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const send = (event) => window.Streamlit.setComponentValue({ event: { ...event, at: Date.now() } });

  // Leaflet reads a string as HTML, so names go in as elements.
  function element(tag, text, parent) {
    const made = L.DomUtil.create(tag, "", parent);
    made.textContent = text;
    return made;
  }

  function bar(position, className, buttons) {
    const control = L.control({ position });
    control.onAdd = () => {
      const box = L.DomUtil.create("div", `leaflet-bar ${className}`);
      for (const [text, title, act] of buttons) {
        Object.assign(element("button", text, box), { title, ariaLabel: title, onclick: act });
      }
      L.DomEvent.disableClickPropagation(box);
      return box;
    };
    return control.addTo(map);
  }

  function fit() {
    untouched = true;
    if (!scene.bounds) return map.setView([33, 110], 4);
    const [west, south, east, north] = scene.bounds;
    map.fitBounds([[south, west], [north, east]], { paddingTopLeft: [56, 24], paddingBottomRight: [24, 24], animate: false });
  }

  function start() {
    map.attributionControl.setPrefix(false);
    L.control.scale({ imperial: false }).addTo(map);
    // Leaflet takes the focus on a press. If that scrolled the page, the click would end on another cell.
    map.getContainer().focus = () => HTMLElement.prototype.focus.call(map.getContainer(), { preventScroll: true });
    for (const type of ["pointerdown", "keydown"]) {
      map.getContainer().addEventListener(type, () => (untouched = false), true);
    }
    new ResizeObserver(() => {
      map.invalidateSize();
      if (untouched) fit();
    }).observe(map.getContainer());
    map.on("zoomend", () => {
      shapes?.setStyle(style);
      showTags();
    });
    // Until the map is clicked, the wheel scrolls the page past it.
    map.scrollWheelZoom.disable();
    map.on("mousedown", () => map.scrollWheelZoom.enable());
    map.getContainer().addEventListener("mouseleave", () => map.scrollWheelZoom.disable());
    map.on("click", (event) => click(event));
  }

  function click({ latlng }, id) {
    if (scene.drawing) return addCorner(latlng);
    const beside = map.layerPointToLatLng(map.latLngToLayerPoint(latlng).add([10, 0]));
    if (scene.clickable) send({ lon: latlng.lng, lat: latlng.lat, pixel_m: latlng.distanceTo(beside) / 10, id });
  }

  function style({ properties }) {
    const covered = Math.round(map.getZoom()) >= (properties.fillBelowZoom ?? Infinity);
    return { ...properties, fillOpacity: covered ? 0 : properties.fillOpacity };
  }

  function showTiles() {
    const wanted = new Set(scene.tiles.map(({ url }) => url));
    for (const [url, layer] of tiles) {
      if (!wanted.has(url)) tiles.delete(url) && layer.remove();
    }
    scene.tiles.forEach(({ url, ...options }, order) => {
      if (!tiles.has(url)) tiles.set(url, L.tileLayer(url, { maxZoom: map.getMaxZoom(), ...options }).addTo(map));
      tiles.get(url).setZIndex(order + 1);
    });
  }

  function showShapes() {
    shapes?.remove();
    shapes = L.geoJSON(scene.shapes, {
      style,
      pointToLayer: (feature, place) => L.circleMarker(place, { radius: 8 }),
      onEachFeature({ properties: { label, id } }, layer) {
        if (label) layer.bindTooltip(element("span", label), { sticky: true });
        layer.options.bubblingMouseEvents = false;
        layer.on("click", (event) => click(event, id));
      },
    }).addTo(map);
    showTags();
  }

  // A tag that would cover an earlier one waits for a closer zoom.
  function showTags() {
    tags?.remove();
    tags = L.layerGroup().addTo(map);
    const taken = [];
    for (const { properties: { tag, tagAt } } of scene.shapes.filter(({ properties }) => properties.tag)) {
      const at = map.latLngToLayerPoint(tagAt), half = [4 * tag.length + 6, 9];
      const box = L.bounds(at.subtract(half), at.add(half));
      if (taken.some((other) => other.overlaps(box))) continue;
      taken.push(box);
      const icon = L.divIcon({ html: element("span", tag), iconSize: [0, 0], className: "fm-tag" });
      tags.addLayer(L.marker(tagAt, { icon, interactive: false, keyboard: false }));
    }
  }

  function addCorner(place) {
    const near = (corner) => map.latLngToLayerPoint(corner).distanceTo(map.latLngToLayerPoint(place)) < 10;
    if (corners.length >= 3 && (near(corners[0]) || near(corners.at(-1)))) return finish();
    showSketch([...corners, place]);
  }

  function finish() {
    if (corners.length < 3) return;
    send({ drawn: corners.map(({ lng, lat }) => [lng, lat]) });
    showSketch([]);
  }

  function showSketch(places) {
    corners = places;
    sketch?.remove();
    const look = { color: "#d55e00", weight: 2, interactive: false };
    const dots = corners.map((place) => L.circleMarker(place, { ...look, radius: 5, fillColor: "#fff", fillOpacity: 1 }));
    sketch = L.layerGroup([L.polygon(corners, look), ...dots]).addTo(map);
  }

  function showControls() {
    const { words } = scene;
    zoomBar?.remove();
    zoomBar = bar("topleft", "fm-zoom", [
      ["+", words.in, () => map.zoomIn()],
      ["−", words.out, () => map.zoomOut()],
      ["□", words.fit, fit],
    ]);
    sketchBar?.remove();
    if (scene.drawing) {
      sketchBar = bar("topright", "fm-sketch", [
        [words.undo, words.undo, () => showSketch(corners.slice(0, -1))],
        [words.finish, words.finish, finish],
      ]);
    }
    map.doubleClickZoom[scene.drawing ? "disable" : "enable"]();
    map.getContainer().classList.toggle("fm-drawing", scene.drawing);
    showSketch([]);
  }

  function show(target, encoded) {
    const before = scene;
    scene = JSON.parse(atob(encoded));
    map = target;
    if (!before) start();
    const changed = (...names) => !before || names.some((name) => !same(before[name], scene[name]));
    if (changed("bounds")) fit();
    if (changed("words", "drawing")) showControls();
    showTiles();
    if (changed("shapes")) showShapes();
  }

  return { show };
})();
