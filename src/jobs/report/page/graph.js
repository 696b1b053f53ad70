// The layers as rows in the order of the run, with the graph drawn in lanes beside them. That
// stays readable at any length, where a free layout does not.

const ROW_HEIGHT = 28;
const ROWS_IN_VIEW = 20;
let chosen = null;

// A layer keeps its lane until its last reader, which takes the lane over if it can.
function assignLanes() {
  const freeFrom = [];
  for (const layer of layers) {
    const ending = layer.sources.filter((source) => source.readers.at(-1) === layer);
    const free = freeFrom.findIndex((row) => row < layer.index);
    const inherited = ending.reduce((least, source) => Math.min(least, source.lane), Infinity);
    layer.lane = ending.length ? inherited : free < 0 ? freeFrom.length : free;
    freeFrom[layer.lane] = (layer.readers.at(-1) ?? layer).index;
  }
  return freeFrom.length;
}

function drawLanes() {
  const count = assignLanes();
  const pitch = Math.min(14, 150 / count);
  const x = (layer) => 14 + layer.lane * pitch;
  const y = (layer) => (layer.index + 0.5) * ROW_HEIGHT;
  const edges = [];
  for (const to of layers) {
    for (const from of to.sources) {
      const [bend, middle] = [y(to) - ROW_HEIGHT, y(to) - ROW_HEIGHT / 2];
      const d = `M${x(from)} ${y(from)}V${bend}C${x(from)} ${middle} ${x(to)} ${middle} ${x(to)} ${y(to)}`;
      const path = svg("path", { d });
      edges.push(path);
      for (const end of [from, to]) (end.edges ??= []).push(path);
    }
  }
  const dots = layers.map((layer) =>
    svg("circle", { cx: x(layer), cy: y(layer), r: 5.5, fill: layer.colour }),
  );
  const width = Math.max(22 + (count - 1) * pitch, 22);
  return {
    width,
    root: svg("svg", { id: "lanes", width, height: layers.length * ROW_HEIGHT }, edges, dots),
  };
}

const layerLink = (layer) =>
  html(
    "a",
    { href: "#graph", click: (event) => (event.preventDefault(), reveal(layer)) },
    layer.title,
  );

function tensorDetail(tensor) {
  const { limits } = tensor;
  const [low, high] = limits ? limitsOf(tensor) : [tensor.least, tensor.most];
  const at = (count) => percent(count / tensor.count);
  return [
    html("h4", {}, tensor.output >= 0 ? `Output ${tensor.output} of the model` : "Result"),
    html("p", { class: "name" }, tensor.name),
    pairs([
      ["Type", `${tensor.dtype}, ${shapeText(tensor)}`],
      limits?.scale && ["Scale", `${real(limits.scale)}, zero point ${limits.zero_point}`],
      tensor.least !== null && ["Values", rangeText(tensor.least, tensor.most)],
      limits &&
        tensor.count && ["At the ends", `${at(limits.at_lowest)} and ${at(limits.at_highest)}`],
      tensor.not_finite && ["Not finite", html("span", { class: "bad" }, at(tensor.not_finite))],
    ]),
    tensor.histogram && [
      histogram(tensor, 56),
      html("div", { class: "ends" }, html("span", {}, real(low)), html("span", {}, real(high))),
    ],
  ];
}

function showDetail(layer) {
  const links = (list) => list.map((other) => html("div", {}, layerLink(other)));
  const kernels = [...new Set(layer.steps.map((step) => step.kernel))].join(", ");
  const constant = ({ name, type, is_state }) =>
    html(
      "div",
      tip(() => [name || type]),
      is_state ? `state: ${type}` : type,
    );
  show(
    "detail",
    html("h3", {}, dot(layer.colour), layer.title),
    pairs([
      layer.steps.length && [
        "Time",
        `${secondsText(layer.seconds)}, ${percent(shareOf(layer.seconds))}`,
      ],
      layer.node !== null && ["Kernel", kernels || "none of its own"],
      layer.multiply_adds && ["Multiply-adds", countText(layer.multiply_adds)],
      rateText(layer) && ["Rate", `${rateText(layer)} GMAC/s`],
      layer.sources.length && ["Reads", links(layer.sources)],
      layer.readers.length && ["Feeds", links(layer.readers)],
    ]),
    layer.tensors.map(tensorDetail),
    layer.constants.length > 0 && [html("h4", {}, "Constants"), layer.constants.map(constant)],
    layer.attributes.length > 0 && [html("h4", {}, "Attributes"), pairs(layer.attributes)],
  );
}

function choose(layer) {
  for (const [one, isChosen] of [
    [chosen, false],
    [layer, true],
  ]) {
    for (const element of one ? [one.row, ...(one.edges ?? [])] : [])
      element.classList.toggle("chosen", isChosen);
  }
  chosen = layer;
  showDetail(layer);
}

function scrollToLayer(layer) {
  const box = byId("layers");
  box.scrollTop = (layer.index + 1) * ROW_HEIGHT - box.clientHeight / 2;
}

function reveal(layer) {
  choose(layer);
  scrollToLayer(layer);
  byId("graph").scrollIntoView({ block: "nearest" });
}

const revealing = (layer) => ({ class: "link", click: () => reveal(layer) });

// Dims what does not match. Enter goes to the next match.
function listenForSearch() {
  const field = byId("search");
  const matches = (layer) =>
    [layer.title, ...layer.tensors.map((tensor) => tensor.name)].some((text) =>
      text.toLowerCase().includes(field.value.toLowerCase()),
    );
  const goToNext = (after) => {
    const found = layers.filter(matches);
    if (field.value && found.length) reveal(found.find((layer) => layer.index > after) ?? found[0]);
  };
  field.addEventListener("input", () => {
    for (const layer of layers) layer.row.classList.toggle("dimmed", !matches(layer));
    goToNext(-1);
  });
  field.addEventListener("keydown", (event) => event.key === "Enter" && goToNext(chosen.index));
}

function listenForArrows() {
  byId("layers").addEventListener("keydown", (event) => {
    const next = layers[chosen.index + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    choose(next);
    next.row.scrollIntoView({ block: "nearest" });
  });
}

function showGraph() {
  if (!layers.length) return;
  const lanes = drawLanes();
  const slowest = largest(layers, (layer) => layer.seconds);
  const badge = (layer) =>
    layer.tensors.some((t) => t.output >= 0) && html("span", { class: "badge" }, "output");
  const columns = [
    { title: "", width: lanes.width, cell: () => "" },
    { title: "Node", width: 48, class: "number quiet", cell: (layer) => layer.node },
    { title: "Operator", width: 176, cell: (layer) => layer.operator },
    {
      title: "Tensor",
      class: "tail",
      cell: (layer) => html("bdi", { dir: "ltr" }, shortName(layer.name), badge(layer)),
    },
    { title: "Shape", width: 120, cell: (layer) => layer.tensors.slice(0, 1).map(shapeText) },
    {
      title: "Mul-adds",
      width: 74,
      class: "number",
      cell: (l) => l.multiply_adds > 0 && countText(l.multiply_adds),
    },
    {
      title: "Time",
      width: 74,
      class: "number",
      cell: (l) => l.steps.length > 0 && secondsText(l.seconds),
    },
    { title: "", width: 90, cell: (layer) => meter(layer.seconds / slowest, layer.colour) },
  ];
  const rows = table(columns, layers, (layer) => ({ class: "link", click: () => choose(layer) }));
  layers.forEach((layer) => (layer.row = rows.tBodies[0].rows[layer.index]));
  show("layers", rows, lanes.root);

  const used = new Set(layers.map((layer) => familyOf(layer.operator)));
  show(
    "legend",
    [...used].map((family) => html("span", {}, dot(family.colour), family.title)),
  );
  choose(layers.slice(0, ROWS_IN_VIEW).reduce((a, b) => (b.seconds > a.seconds ? b : a)));
  listenForSearch();
  listenForArrows();
}
