// One patch to check: its picture, and marks that the user corrects. parts/patch.py describes the data.
const SVG = "http://www.w3.org/2000/svg";
const drafts = new WeakMap(); // a redraw of the page must not lose half an answer

function add(parent, tag, attributes = {}, text = "") {
  const made = ["div", "button"].includes(tag) ? document.createElement(tag) : document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const { kind, words, width, height } = data;
  if (drafts.get(parentElement)?.id !== data.id) {
    const marks = data.marks.map((mark) => [...mark]).sort((a, b) => a[0] - b[0]);
    drafts.set(parentElement, { id: data.id, marks, chosen: 0, hidden: false });
  }
  const draft = drafts.get(parentElement);
  if (draft.turn !== data.turn) Object.assign(draft, { turn: data.turn, sent: false }); // it could not be saved
  const root = parentElement.querySelector(".fm-patch");
  root.replaceChildren();
  root.dataset.patch = data.id;
  root.classList.toggle("fm-sent", draft.sent);

  const picture = add(root, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": words.picture });
  picture.style.maxWidth = `${(62 * width) / height}vh`;
  add(picture, "image", { href: data.picture, width, height });
  const outline = add(picture, "path", { d: data.outline, class: "fm-outline" });
  add(picture, "path", { d: `M0,0H${width}V${height}H0Z ${data.outline}`, class: "fm-outside" });
  const layer = add(picture, "g");
  const radius = width / (kind === "points" ? 90 : 45);

  function draw() {
    layer.replaceChildren();
    if (draft.hidden) return;
    draft.marks.forEach(([x, y, value], index) => {
      const colour = data.classes[value]?.colour ?? data.colour;
      const look = kind === "points" ? { fill: colour, stroke: "#fff" } : { fill: "none", stroke: colour };
      add(layer, "circle", { cx: x, cy: y, r: radius, "stroke-width": radius / 5, class: "fm-dot", ...look });
      if (kind === "points") return;
      if (index === draft.chosen) add(layer, "circle", { cx: x, cy: y, r: 1.6 * radius, class: "fm-chosen" });
      const at = { x: x + 1.3 * radius, y: y - 1.3 * radius, "font-size": 1.5 * radius };
      add(layer, "text", at, kind === "counts" ? value : value + 1);
    });
  }

  const act = (change) => () => {
    if (!draft.sent) change();
    draw();
  };
  const step = (by) => (draft.chosen = Math.max(0, Math.min(draft.chosen + by, draft.marks.length - 1)));
  const set = (value) => draft.marks[draft.chosen]?.splice(2, 1, value);
  const nudge = (by) => set(Math.max(0, Math.min((draft.marks[draft.chosen]?.[2] ?? 0) + by, 99)));
  const remove = () => draft.marks.splice(draft.chosen, 1) && step(0);

  function send(marks) {
    draft.sent = true;
    root.classList.add("fm-sent");
    setTriggerValue("answer", { id: data.id, marks });
  }

  picture.onclick = ({ clientX, clientY }) => {
    if (draft.sent || draft.hidden) return;
    const toScreen = picture.getScreenCTM();
    const at = new DOMPoint(clientX, clientY).matrixTransform(toScreen.inverse());
    const distances = draft.marks.map(([x, y]) => Math.hypot(x - at.x, y - at.y));
    const nearest = Math.min(...distances);
    if (nearest < Math.max(1.5 * radius, 10 / toScreen.a)) {
      draft.chosen = distances.indexOf(nearest);
      if (kind === "points") remove();
    } else if (outline.isPointInFill(Object.assign(picture.createSVGPoint(), { x: at.x, y: at.y }))) {
      const value = kind === "counts" ? (draft.marks[draft.chosen]?.[2] ?? 1) : 0;
      draft.chosen = draft.marks.push([at.x, at.y, value]) - 1;
    }
    draw();
  };

  const keys = { ArrowLeft: act(() => step(-1)), ArrowRight: act(() => step(1)) };
  function button(row, text, key, change, attributes = {}) {
    const made = add(row, "button", attributes, text);
    made.onclick = act(change);
    made.onmousedown = (event) => event.preventDefault(); // Enter must save, not press this button again
    if (key) keys[key] = made.onclick;
    return made;
  }

  if (kind !== "points") {
    const row = add(root, "div");
    const counts = Array.from({ length: 9 }, (_, index) => ({ label: "", value: index + 1 }));
    const choices = kind === "counts" ? counts : data.classes.map((one, value) => ({ ...one, value }));
    choices.forEach(({ label, colour, value }, index) => {
      const choose = () => (set(value), step(1));
      button(row, `${index + 1} ${label}`, `${index + 1}`, choose).style.borderBottomColor = colour ?? "";
    });
    if (kind === "counts") button(row, "+1", "+", () => nudge(1));
    keys.Backspace = button(row, words.remove, "Delete", remove).onclick;
  }
  const row = add(root, "div");
  button(row, words.save, "Enter", () => send(draft.marks), { class: "fm-primary" });
  button(row, words.unsure, null, () => send(null));
  button(row, words.hide, "h", () => (draft.hidden = !draft.hidden));

  function pressed(event) {
    const elsewhere = event.composedPath()[0].closest?.("input, textarea, button, a, summary");
    if (!keys[event.key] || elsewhere || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  }
  document.removeEventListener("keydown", window.fieldmapKeys);
  document.addEventListener("keydown", (window.fieldmapKeys = pressed));
  draw();
  return () => document.removeEventListener("keydown", pressed);
}
