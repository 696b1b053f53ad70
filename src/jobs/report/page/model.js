// The facts that src/tools/report wrote, joined up for the sections.

const facts = JSON.parse(byId("facts").textContent);
const layers = facts.layers;
const tensors = layers.flatMap((layer) => layer.tensors);
const layerOfNode = new Map(layers.filter((l) => l.node !== null).map((l) => [l.node, l]));
const tensorNamed = new Map(tensors.filter((t) => t.name).map((t) => [t.name, t]));

// The first pattern that fits an operator's name gives its colour.
const FAMILIES = [
  ["depthwise", "Depthwise", /DEPTHWISE/],
  ["convolution", "Convolution", /CONV/],
  ["product", "Dense, recurrent", /FULLY|MATMUL|LSTM|RNN|SVDF|GRU|DOT/],
  ["reduction", "Pool, reduce, norm", /POOL|REDUCE|MEAN|SUM|SOFTMAX|NORM|ARG_?M|TOPK/],
  [
    "movement",
    "Move",
    /^input$|SHAPE|TRANSPOSE|CONCAT|SLICE|PAD|SPLIT|PACK|SQUEEZE|EXPAND|GATHER|SCATTER|TILE|RESIZE|SPACE|REVERSE|IDENTITY|VAR|FILL|BROADCAST/,
  ],
  ["other", "Other", /[a-z]|WHILE|IF$|CALL|COMPOSITE|CUSTOM|FFT|SUPPRESSION|WHERE|UNIQUE/],
  ["elementwise", "Elementwise", /^/],
].map(([key, title, pattern]) => ({ title, pattern, colour: `var(--${key})` }));
const familyOf = (operator) => FAMILIES.find((family) => family.pattern.test(operator));

// What the type can hold, as real numbers where the scale is known.
function limitsOf({ limits }) {
  const toReal = (stored) =>
    limits.scale === null ? stored : (stored - limits.zero_point) * limits.scale;
  return [toReal(limits.lowest), toReal(limits.highest)];
}

// Values at the ends of the type. An end that is an activation's own bound loses nothing: the real
// 0 of a ReLU, which is the likely meaning where the scale is unknown, and the 6 of a ReLU6.
function saturationOf(tensor, layer) {
  const { limits, count } = tensor;
  const isBounded = /^(SOFTMAX|LOGISTIC|TANH)$/.test(layer.operator);
  if (!limits || !count || isBounded) return { low: 0, high: 0, total: 0 };
  const isKnown = limits.scale !== null;
  const startsAtZero = !isKnown || limits.zero_point === limits.lowest;
  const endsAtSix = isKnown && startsAtZero && Math.abs(limitsOf(tensor)[1] - 6) <= limits.scale;
  const low = startsAtZero ? 0 : limits.at_lowest / count;
  const high = endsAtSix ? 0 : limits.at_highest / count;
  return { low, high, total: low + high };
}

layers.forEach((layer, index) => {
  Object.assign(layer, {
    index,
    name: layer.tensors[0]?.name ?? "",
    title: layer.node === null ? "Input" : `${layer.node} ${layer.operator}`,
    colour: familyOf(layer.operator).colour,
    sources: [...new Set(layer.sources)].map((source) => layers[source]),
    readers: [],
    steps: [],
  });
  for (const source of layer.sources) source.readers.push(layer);
  for (const tensor of layer.tensors)
    Object.assign(tensor, { layer, saturation: saturationOf(tensor, layer) });
});
for (const step of facts.host.steps) layerOfNode.get(step.node)?.steps.push(step);
for (const layer of layers) layer.seconds = sum(layer.steps, (step) => step.seconds);

const operators = layers.filter((layer) => layer.node !== null);
const totalSeconds = sum(facts.host.steps, (step) => step.seconds);
const shareOf = (seconds) => (totalSeconds ? seconds / totalSeconds : 0);
const rateText = ({ multiply_adds, seconds }) =>
  multiply_adds && seconds ? real(multiply_adds / seconds / 1e9) : "";
const shapeText = (tensor) => tensor.shape.join("×") || "scalar";
// A converter joins the names of the layers that it has fused. The first is the result's.
const shortName = (name) => name.split(";")[0] || name;
const rangeText = (low, high) => (low === null ? "" : `${real(low)} to ${real(high)}`);

// Over this share of saturated values, a tensor is pointed out.
const NOTABLE_SATURATION = 0.01;
