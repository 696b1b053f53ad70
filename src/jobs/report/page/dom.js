// Elements, figures and charts. Text from the model only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const largest = (items, of) => items.reduce((most, item) => Math.max(most, of(item)), 0);

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const real = (value) => String(Number(value.toPrecision(3)));
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function inUnits(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return real(value) + units[unit];
}

const bytesText = (bytes) => inUnits(bytes, [" B", " kB", " MB", " GB"]);
const countText = (count) => inUnits(count, ["", " k", " M", " G", " T"]);
const secondsText = (seconds) => inUnits(seconds * 1e9, [" ns", " µs", " ms", " s"]);
const percent = (part) => (part > 0 && part < 0.001 ? "<0.1%" : `${(100 * part).toFixed(1)}%`);

// Attributes that show lines of text beside the pointer.
function tip(lines) {
  const box = byId("tip");
  return {
    mousemove(event) {
      show(
        "tip",
        lines()
          .filter(Boolean)
          .map((line) => html("div", {}, line.slice(0, 240))),
      );
      box.hidden = false;
      const left = Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20);
      const top = Math.min(event.clientY + 14, innerHeight - box.offsetHeight - 4);
      Object.assign(box.style, { left: `${left}px`, top: `${top}px` });
    },
    mouseleave: () => (box.hidden = true),
  };
}

// A column has a title, a cell for each item, and perhaps a width and a class.
function table(columns, items, rowAttributes = () => ({})) {
  const heading = (c) =>
    html("th", { class: c.class ?? "", style: c.width ? `width:${c.width}px` : "" }, c.title);
  const row = (item) =>
    html(
      "tr",
      rowAttributes(item),
      columns.map((c) => html("td", { class: c.class ?? "" }, c.cell(item))),
    );
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, columns.map(heading))),
    html("tbody", {}, items.map(row)),
  );
}

const pairs = (rows) =>
  html(
    "dl",
    {},
    rows.filter(Boolean).map(([key, value]) => [html("dt", {}, key), html("dd", {}, value)]),
  );
const dot = (colour) => html("span", { class: "dot", style: `background:${colour}` });
const meter = (part, colour) =>
  part > 0 &&
  html("div", { class: "meter", style: `width:max(1px,${100 * part}%);background:${colour}` });

// Round numbers from 0 to at most `most`.
function ticks(most, wanted) {
  if (!(most > 0)) return [0];
  const power = 10 ** Math.floor(Math.log10(most / wanted));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= most / wanted);
  return Array.from({ length: Math.floor(most / step + 1e-9) + 1 }, (_, k) => k * step);
}

const ZOOMED_PITCH = 14;
let isZoomed = false;

// Axes for `columns` places side by side, and values from 0 to `most`.
function chart({ label, height, columns, most, valueText, columnText, columnsTitle }) {
  const [left, right, top, bottom] = [58, 14, 16, 22];
  const room = Math.max(byId("tiles").clientWidth - 42, 300);
  const width = Math.max(room, isZoomed ? left + right + columns * ZOOMED_PITCH : 0);
  const pitch = (width - left - right) / Math.max(columns, 1);
  const x = (column) => left + column * pitch;
  const y = (value) => height - bottom - (value / (most || 1)) * (height - top - bottom);
  const text = (atX, atY, anchor, words) =>
    svg("text", { x: atX, y: atY, "text-anchor": anchor }, words);
  const every = Math.ceil(Math.max(1, ticks(columns, width / 60)[1] ?? 1));
  const numbered = Array.from({ length: Math.ceil(columns / every) }, (_, k) => k * every);
  const root = svg(
    "svg",
    { width, height, role: "img", "aria-label": label },
    ticks(most, height / 45).map((value) => [
      svg("line", { class: "rule", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      text(left - 8, y(value) + 4, "end", value ? valueText(value) : "0"),
    ]),
    text(left - 12, height - 5, "end", columnsTitle),
    numbered.map((column) => text(x(column + 0.5), height - 5, "middle", columnText(column))),
  );

  const toggleZoom = () => {
    isZoomed = !isZoomed;
    drawCharts();
  };
  const element = [
    columns * ZOOMED_PITCH > 2 * room &&
      html("button", { click: toggleZoom }, isZoomed ? "Fit" : "Zoom in"),
    html("div", { class: "plot" }, root),
  ];

  // A bar in one column, with a gap to its neighbours where there is room for one.
  const bar = (column, from, to, attributes) => {
    const thickness = Math.min(pitch > 4 ? pitch * 0.8 : pitch, 56);
    const tall = Math.max(y(from) - y(to), 1);
    const place = {
      x: x(column + 0.5) - thickness / 2,
      y: y(from) - tall,
      width: thickness,
      height: tall,
    };
    return root.appendChild(svg("rect", { ...place, ...attributes }));
  };
  return { element, root, x, y, bar, text };
}
