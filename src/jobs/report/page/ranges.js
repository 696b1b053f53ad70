// How well each tensor's values fit its type.

const quantised = tensors.filter((tensor) => tensor.limits && tensor.count);
const saturated = quantised.filter((tensor) => tensor.saturation.total > NOTABLE_SATURATION);

// Heights are square roots, so that a ReLU's zeros do not flatten the rest.
function histogram(tensor, height) {
  const bins = tensor.histogram;
  const most = largest(bins, (count) => count);
  const bars = (from, to, colour) =>
    svg("path", {
      fill: colour,
      d: bins
        .slice(from, to)
        .map((count, k) =>
          count ? `M${from + k} 1v${-Math.max(Math.sqrt(count / most), 0.05).toFixed(2)}h1V1z` : "",
        )
        .join(""),
    });
  const end = (part) => (part > NOTABLE_SATURATION ? "var(--bad)" : tensor.layer.colour);
  const last = bins.length - 1;
  return svg(
    "svg",
    { class: "histogram", height, viewBox: `0 0 ${bins.length} 1`, preserveAspectRatio: "none" },
    bars(0, 1, end(tensor.saturation.low)),
    bars(1, last, tensor.layer.colour),
    bars(last, last + 1, end(tensor.saturation.high)),
  );
}

// Where the least and the largest value lie in the type's range, from 0 to 1.
function spanOf(tensor) {
  const [low, high] = limitsOf(tensor);
  const bins = tensor.histogram ?? [];
  if (tensor.limits.scale_count <= 1)
    return [tensor.least, tensor.most].map((v) => (v - low) / (high - low));
  return [bins.findIndex(Boolean), bins.findLastIndex(Boolean) + 1].map((bin) => bin / bins.length);
}

function drawRangeChart() {
  if (!quantised.length) return;
  const { element, bar } = chart({
    label: "The part of its type's range that each tensor uses",
    height: 160,
    columns: quantised.length,
    most: 1,
    valueText: (part) => `${Math.round(100 * part)}%`,
    columnText: (column) => quantised[column].layer.node ?? "in",
    columnsTitle: "node",
  });
  quantised.forEach((tensor, column) => {
    const { layer, saturation } = tensor;
    const lines = () => [
      layer.title,
      tensor.name,
      `Holds ${rangeText(...limitsOf(tensor))}, and has ${rangeText(tensor.least, tensor.most)}`,
      saturation.total && `${percent(saturation.total)} saturated`,
    ];
    const common = { ...revealing(layer), ...tip(lines), class: "mark" };
    bar(column, ...spanOf(tensor), { ...common, fill: layer.colour, "fill-opacity": 0.6 });
    if (saturation.low > NOTABLE_SATURATION)
      bar(column, 0, 0.06, { ...common, fill: "var(--bad)" });
    if (saturation.high > NOTABLE_SATURATION)
      bar(column, 0.94, 1, { ...common, fill: "var(--bad)" });
  });
  show("range-chart", element);
}

function troubleText({ saturation, not_finite, count }) {
  if (not_finite)
    return html("span", { class: "bad" }, `${percent(not_finite / count)} not finite`);
  if (!saturation.total) return "";
  return html(
    "span",
    { class: saturation.total > NOTABLE_SATURATION ? "bad" : "" },
    percent(saturation.total),
  );
}

function showRanges() {
  byId("random").hidden = !facts.model.has_random_inputs;
  show(
    "ranges-about",
    quantised.length
      ? "The part of its type's range that each tensor uses. Red marks an end that holds over 1% of " +
          "the values, unless it is an activation's own bound."
      : "No tensor is quantised. The widest come first.",
  );
  const trouble = (tensor) => (tensor.not_finite ? 2 : tensor.saturation.total);
  const width = (tensor) => (quantised.length ? 0 : tensor.most - tensor.least);
  const listed = tensors
    .filter((tensor) => tensor.histogram || tensor.not_finite)
    .sort((a, b) => trouble(b) - trouble(a) || width(b) - width(a));
  const ofLimits = (cell) => (tensor) => tensor.limits && cell(tensor);
  const columns = [
    { title: "Node", width: 48, class: "number quiet", cell: (tensor) => tensor.layer.node },
    { title: "Operator", width: 176, cell: (tensor) => tensor.layer.operator },
    {
      title: "Tensor",
      class: "tail",
      cell: (tensor) => html("bdi", { dir: "ltr" }, shortName(tensor.name)),
    },
    { title: "Type", width: 68, cell: (tensor) => tensor.dtype },
    ...(quantised.length
      ? [
          {
            title: "Scale",
            width: 80,
            class: "number",
            cell: ofLimits(({ limits }) => limits.scale !== null && real(limits.scale)),
          },
          {
            title: "Zero",
            width: 56,
            class: "number",
            cell: ofLimits(({ limits }) => limits.zero_point),
          },
          {
            title: "Can hold",
            width: 130,
            class: "number",
            cell: ofLimits((t) => rangeText(...limitsOf(t))),
          },
        ]
      : []),
    {
      title: "Values",
      width: 150,
      class: "number",
      cell: (tensor) => rangeText(tensor.least, tensor.most),
    },
    { title: "Spread", width: 144, cell: (tensor) => tensor.histogram && histogram(tensor, 18) },
    { title: quantised.length ? "Saturated" : "", width: 120, class: "number", cell: troubleText },
  ];
  show(
    "range-table",
    table(columns, listed, (tensor) => revealing(tensor.layer)),
  );
}
