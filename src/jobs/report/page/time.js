// Where the time goes.

function drawTimeChart() {
  const { element, bar } = chart({
    label: "Each layer's time",
    height: 190,
    columns: operators.length,
    most: largest(operators, (layer) => layer.seconds),
    valueText: secondsText,
    columnText: (column) => operators[column].node,
    columnsTitle: "node",
  });
  operators.forEach((layer, column) => {
    if (!layer.steps.length) return;
    const lines = () => [
      layer.title,
      layer.name,
      `${secondsText(layer.seconds)}, ${percent(shareOf(layer.seconds))}`,
    ];
    bar(column, 0, layer.seconds, {
      ...revealing(layer),
      ...tip(lines),
      class: "mark",
      fill: layer.colour,
    });
  });
  show("time-chart", element);
}

// Steps that belong to no layer here, as those of a called subgraph, count under their operator.
function totalsByOperator() {
  const totals = new Map();
  const add = (operator, count, seconds, multiplyAdds) => {
    const empty = {
      operator,
      count: 0,
      seconds: 0,
      multiply_adds: 0,
      colour: familyOf(operator).colour,
    };
    const total = totals.get(operator) ?? totals.set(operator, empty).get(operator);
    total.count += count;
    total.seconds += seconds;
    total.multiply_adds += multiplyAdds;
  };
  for (const layer of operators) add(layer.operator, 1, layer.seconds, layer.multiply_adds);
  for (const step of facts.host.steps) {
    if (!layerOfNode.has(step.node)) add(step.operator, 0, step.seconds, 0);
  }
  return [...totals.values()];
}

function timeTable(items, firstColumns, rowAttributes) {
  const slowest = items
    .filter((item) => item.seconds)
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, 10);
  return table(
    [
      ...firstColumns,
      { title: "GMAC/s", width: 68, class: "number", cell: rateText },
      { title: "Time", width: 74, class: "number", cell: (item) => secondsText(item.seconds) },
      {
        title: "Share",
        width: 62,
        class: "number",
        cell: (item) => percent(shareOf(item.seconds)),
      },
      {
        title: "",
        width: 90,
        cell: (item) => meter(item.seconds / slowest[0].seconds, item.colour),
      },
    ],
    slowest,
    rowAttributes,
  );
}

function showTime() {
  show("time-about", "Medians. A layer without a time is fused into another, or needs no work.");
  show(
    "by-operator",
    timeTable(totalsByOperator(), [
      { title: "Operator", cell: (total) => total.operator },
      { title: "Layers", width: 60, class: "number", cell: (total) => total.count || "" },
    ]),
  );
  show(
    "slowest",
    timeTable(
      operators,
      [
        { title: "Node", width: 48, class: "number quiet", cell: (layer) => layer.node },
        { title: "Operator", cell: (layer) => layer.operator },
      ],
      revealing,
    ),
  );
}
