// The summary and TOSA's needs, and the order in which the page is drawn.

const profilesText = (needs) => needs.profiles.join(", ") || "Either profile";
const versionText = (needs) =>
  needs.version ? `TOSA ${needs.version}` : "Tenon's superset of TOSA";

function showSummary() {
  const { model, timing, host, firmware } = facts;
  const needs = facts.tosa.needs;
  document.title = `${model.name}: Tenon report`;
  show("name", model.name);
  show(
    "about",
    [
      model.version ? `${model.format} version ${model.version}` : model.format,
      bytesText(model.file_bytes),
      plural(operators.length, "layer"),
    ].join(" · "),
  );
  const tile = (section, title, figure, note) =>
    html(
      "a",
      { class: "tile", href: `#${section}` },
      html("span", {}, title),
      html("b", { class: figure.length > 12 ? "long" : "" }, figure),
      html("span", {}, note),
    );
  show(
    "tiles",
    tile(
      "time",
      "One run",
      secondsText(timing.median_seconds),
      `${timing.isa}, ${plural(timing.threads, "thread")}`,
    ),
    tile(
      "time",
      "Multiply-adds",
      countText(model.multiply_adds),
      `${bytesText(model.weight_bytes)} of weights`,
    ),
    tile("memory", "Working memory", bytesText(host.total_bytes), "on this machine"),
    tile(
      "memory",
      "RAM",
      firmware.obstacle ? "no plan" : bytesText(firmware.total_bytes),
      "on a microcontroller",
    ),
    quantised.length > 0 &&
      tile(
        "ranges",
        "Saturated tensors",
        `${saturated.length} of ${quantised.length}`,
        model.has_random_inputs ? "on random inputs" : "on the inputs given",
      ),
    tile(
      "tosa",
      "TOSA profile",
      needs ? profilesText(needs) : "none",
      needs
        ? `${versionText(needs)}, ${plural(needs.extensions.length, "extension")}`
        : "it cannot be written as TOSA",
    ),
  );
  show(
    "footer",
    `Written by Tenon ${model.tenon}. One run's time is the median of ${timing.runs} on that machine.`,
  );
}

function showTosa() {
  const { needs, findings } = facts.tosa;
  const finding = ({ is_note, node, message }) =>
    html(
      "li",
      {},
      !is_note && html("span", { class: "bad" }, "Fails: "),
      node !== null && `node ${node}: `,
      message,
    );
  show(
    "needs",
    needs &&
      pairs([
        ["Version", versionText(needs)],
        ["Profiles", profilesText(needs)],
        ["Extensions", needs.extensions.join(", ") || "None"],
        ["Level", needs.level],
      ]),
    findings.length > 0 && html("ul", {}, findings.map(finding)),
  );
}

function drawCharts() {
  drawTimeChart();
  drawArenas();
  drawRangeChart();
}

showSummary();
showGraph();
showTime();
showRanges();
showTosa();
drawCharts();
addEventListener("resize", drawCharts);
document.body.dataset.state = "drawn";
