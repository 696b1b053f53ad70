// An arena as a picture: steps from left to right, and addresses upwards.

function stepText(step) {
  if (step.node === null) return step.operator;
  if (step.last_node !== null && step.last_node !== step.node)
    return `nodes ${step.node} to ${step.last_node}`;
  return `node ${step.node} (${step.operator})`;
}

// The step at which the most bytes are in use. Buffers overlap where a result overwrites its input.
function findPeak({ steps, buffers }) {
  const covered = steps.map(() => ({ bytes: 0, end: 0 }));
  for (const { offset, bytes, first, last } of [...buffers].sort((a, b) => a.offset - b.offset)) {
    for (const at of covered.slice(first, last + 1)) {
      at.bytes += Math.max(offset + bytes - Math.max(offset, at.end), 0);
      at.end = Math.max(at.end, offset + bytes);
    }
  }
  const bytes = largest(covered, (at) => at.bytes);
  return { bytes, index: covered.findIndex((at) => at.bytes === bytes) };
}

// Where a step writes one buffer over another, each is drawn for half of that step.
function findExtents({ steps, buffers }) {
  const ending = steps.map(() => []);
  for (const buffer of buffers) {
    Object.assign(buffer, { from: buffer.first, to: buffer.last + 1 });
    ending[buffer.last].push(buffer);
  }
  for (const later of buffers) {
    for (const earlier of ending[later.first]) {
      const overlap =
        earlier.offset < later.offset + later.bytes &&
        later.offset < earlier.offset + earlier.bytes;
      if (overlap && earlier.first + earlier.last < later.first + later.last) {
        earlier.to = later.from = later.first + 0.5;
      }
    }
  }
}

function drawBuffer(plan, buffer, { x, y }) {
  const [first, last] = [plan.steps[buffer.first], plan.steps[buffer.last]];
  // What a fused activation gives is shown as its kernel's.
  const owner = tensorNamed.get(buffer.name)?.layer;
  const isFused = !owner || (owner.node !== null && !owner.steps.length);
  const layer = isFused ? layerOfNode.get(first.last_node) : owner;
  const isScratch = buffer.name === null;
  const lines = () => [
    isScratch ? "Working memory" : buffer.name || "A value within a layer",
    `${plural(buffer.bytes, "byte")} at ${buffer.offset.toLocaleString("en")}`,
    first === last ? `In ${stepText(first)}` : `From ${stepText(first)} to ${stepText(last)}`,
  ];
  return svg("rect", {
    ...(layer && revealing(layer)),
    ...tip(lines),
    class: "mark buffer",
    "stroke-width": Math.min((x(1) - x(0)) / 10, 1),
    x: x(buffer.from),
    y: y(buffer.offset + buffer.bytes),
    width: x(buffer.to) - x(buffer.from),
    height: Math.max(y(0) - y(buffer.bytes), 1.5),
    fill: isScratch ? "var(--edge)" : (layer ?? familyOf(first.operator)).colour,
  });
}

function drawArena(id, plan, rest) {
  if (plan.obstacle)
    return show(id, html("p", { class: "quiet" }, `There is no plan: ${plan.obstacle}.`));
  if (!plan.buffers.length || !plan.steps.length) {
    return show(
      id,
      html(
        "p",
        { class: "quiet" },
        `${bytesText(plan.total_bytes)}. No step needs a buffer of its own.`,
      ),
    );
  }
  const axes = chart({
    label: "The arena's buffers over time",
    height: 260,
    columns: plan.steps.length,
    most: plan.frame_bytes,
    valueText: bytesText,
    columnText: (column) => plan.steps[column].node,
    columnsTitle: "node",
  });
  const peak = findPeak(plan);
  const at = axes.x(peak.index + 0.5);
  findExtents(plan);
  const bySize = [...plan.buffers].sort((a, b) => b.bytes - a.bytes);
  fill(axes.root, {}, [
    bySize.map((buffer) => drawBuffer(plan, buffer, axes)),
    svg("line", { class: "peak", x1: at, x2: at, y1: 14, y2: axes.y(0) }),
    axes.text(at, 10, "middle", "peak"),
  ]);
  const banded = plan.steps.filter((step) => step.manner === "by bands").length;
  show(
    id,
    html(
      "p",
      { class: "quiet" },
      `${bytesText(plan.total_bytes)}: an arena of ${bytesText(plan.frame_bytes)}, `,
      plan.state_bytes > 0 && `${bytesText(plan.state_bytes)} of state, `,
      `and ${bytesText(plan.total_bytes - plan.frame_bytes - plan.state_bytes)} for ${rest}. `,
      `The peak is ${bytesText(peak.bytes)}, at ${stepText(plan.steps[peak.index])}.`,
      banded > 0 && ` To save RAM, layers run a few rows at a time in ${plural(banded, "step")}.`,
    ),
    html("div", { class: "chart" }, axes.element),
  );
}

function drawArenas() {
  drawArena("host-arena", facts.host, "the kernels' scratch");
  drawArena("firmware-arena", facts.firmware, "the stack");
}
