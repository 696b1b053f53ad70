"""`tenon report`: the page's facts, and the page itself in headless Chromium."""

import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from small_networks import network, save, save_image
from tflite_builder import Model

MARKUP = '</script><img src=x onerror="document.title=1"><!--<script>{{facts}}&amp;\u2028'

# Uses the page as a reader would, and leaves what it saw in the document.
PROBE = """
const all = (selector) => [...document.querySelectorAll(selector)];
const fire = (element, event) => element.dispatchEvent(event);
const seen = { state: document.body.dataset.state, details: [], errors };
for (const row of all("#layers tbody tr")) {
  row.click();
  seen.details.push(byId("detail").textContent);
}
for (const mark of all(".mark")) fire(mark, new MouseEvent("mousemove"));
byId("search").value = "mean";
fire(byId("search"), new Event("input"));
fire(byId("layers"), new KeyboardEvent("keydown", { key: "ArrowDown" }));
seen.chosen = all("tr.chosen")[0].textContent;
all(".chart button")[0]?.click();
const middle = ({ top, bottom }) => (top + bottom) / 2;
const centre = (element) => middle(element.getBoundingClientRect());
Object.assign(seen, {
  title: document.title,
  text: all("main")[0].innerText,
  drift: centre(all("#lanes circle").at(-1)) - centre(all("#layers tr").at(-1)),
  overflow: document.documentElement.scrollWidth - innerWidth,
  chart: all("#time-chart svg")[0].clientWidth,
  counts: Object.fromEntries(["img", "script", "#lanes path", "#host-arena .buffer",
    "#firmware-arena .buffer", "#range-table tbody tr"].map((s) => [s, all(s).length])),
});
document.body.replaceChildren(html("pre", { id: "seen" }, JSON.stringify(seen)));
"""
LISTENER = """const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));"""


def facts_of(page):
    found = re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.DOTALL)
    return json.loads(found[1])


def browse(page):
    assert shutil.which("chromium"), "run scripts/setup browser"
    text = page.read_text().replace("<head>", f"<head><script>{LISTENER}</script>", 1)
    probed = page.with_name("probed.html")
    probed.write_text(text.replace("</body>", f"<script>{PROBE}</script></body>"))
    words = [
        "--headless",
        "--no-sandbox",  # which containers and root need
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.parent / 'profile'}",
        "--window-size=1280,900",
        "--dump-dom",
    ]
    done = subprocess.run(
        ["chromium", *words, probed.as_uri()], capture_output=True, text=True, timeout=240
    )
    found = re.search(r'<pre id="seen">(.*?)</pre>', done.stdout, re.DOTALL)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))


@pytest.mark.parametrize(("depth", "layer_count"), [(6, 11), (373, 500)])
def test_the_page_in_a_browser(tenon, tmp_path, depth, layer_count):
    model = save(network(depth=depth, name=lambda k: f"{k}{MARKUP}"), tmp_path / "<b>.tflite")
    page = tmp_path / "report.html"
    tenon("report", model, "-o", page, "--runs", 3)
    assert not re.search(r"""(src|href)=["'](?!#)|url\(|@import""", page.read_text())
    facts, seen = facts_of(page), browse(page)
    assert (seen["state"], seen["errors"]) == ("drawn", [])
    assert seen["title"] == "<b>.tflite: Tenon report"
    assert len(seen["details"]) == layer_count + 1
    assert f"0{MARKUP}" in seen["details"][1]
    assert seen["counts"] == {
        "img": 0,
        "script": 4,
        "#lanes path": layer_count + depth // 3,
        "#host-arena .buffer": len(facts["host"]["buffers"]),
        "#firmware-arena .buffer": len(facts["firmware"]["buffers"]),
        "#range-table tbody tr": layer_count + 1,
    }
    assert "FULLY_CONNECTED" in seen["chosen"]
    assert abs(seen["drift"]) < 1
    assert seen["overflow"] <= 0
    assert (seen["chart"] > 5000) == (layer_count == 500)
    assert "PRO-INT" in seen["text"]
    assert "random inputs" in seen["text"]
    assert not re.search("NaN|undefined|Infinity|null", seen["text"] + "".join(seen["details"]))


def test_facts_equal_those_of_the_other_commands(tenon, tmp_path):
    model, image = save(network(), tmp_path / "model.tflite"), save_image(tmp_path / "x.npy")
    tenon("report", model, "-i", image, "-o", tmp_path / "report.html", "--runs", 3)
    tenon("run", model, "-i", image, "--dump", tmp_path)
    facts = facts_of(tmp_path / "report.html")
    info, memory, check = (
        json.loads(tenon(*words, model, "--json").stdout)
        for words in (["info"], ["info", "--memory"], ["check"])
    )
    assert sum(layer["multiply_adds"] for layer in facts["layers"]) == info["multiply_adds"]
    assert facts["host"]["total_bytes"] == info["arena_bytes"]
    assert facts["firmware"]["total_bytes"] == memory["ram_bytes"]
    assert facts["tosa"]["needs"] == check["needs"]
    assert facts["layers"][4]["sources"] == [3, 1]
    assert {step["node"] for step in facts["host"]["steps"]} == set(range(8))
    for plan in facts["host"], facts["firmware"]:
        top = max(buffer["offset"] + buffer["bytes"] for buffer in plan["buffers"])
        assert plan["frame_bytes"] - 64 < top <= plan["frame_bytes"]

    entries = json.loads((tmp_path / "index.json").read_text())["tensors"]
    for layer, entry in zip(facts["layers"], entries, strict=True):
        (tensor,), stored = layer["tensors"], np.load(tmp_path / entry["file"]).astype(int)
        real = (stored - entry["zero_points"][0]) * entry["scales"][0]
        assert (tensor["least"], tensor["most"]) == pytest.approx((real.min(), real.max()))
        assert tensor["limits"]["at_highest"] == (stored == 127).sum()
        assert tensor["histogram"] == np.histogram(stored, 64, (-128, 128))[0].tolist()
    assert facts["layers"][4]["tensors"][0]["limits"]["at_highest"] > 0


def test_an_old_tosa_file_keeps_its_operators(tenon, tmp_path):
    old, page = tmp_path / "old.tosa", tmp_path / "report.html"
    tenon("convert", save(network(), tmp_path / "model.tflite"), "-o", old, "--to", "tosa-0.80")
    tenon("report", old, "-o", page, "--runs", 1)
    layers = facts_of(page)["layers"]
    assert [layer["operator"] for layer in layers[:3]] == ["input", "CONV2D", "RESCALE"]
    assert all(layer["sources"] and len(layer["tensors"]) == 1 for layer in layers[1:])


def test_values_that_are_not_finite_and_a_plan_that_does_not_fit(tenon, tmp_path):
    model = Model()
    x = model.input("float32", [3])
    others = np.float32([np.nan, np.inf, 1])
    model.output(model.op("MAXIMUM", [x, others], model.like(x)))
    path, page = save(model, tmp_path / "model.tflite"), tmp_path / "report.html"
    tenon("report", path, "-o", page, "--runs", 1, "--max-ram", 1)
    facts = facts_of(page)
    assert facts["layers"][1]["tensors"][0]["not_finite"] == 2
    assert facts["firmware"]["obstacle"].startswith("no plan fits")
    assert str(tmp_path) not in page.read_text()
    assert "needs -o FILE" in tenon.refusal("report", path)


def test_the_page_never_replaces_its_model(tenon, tmp_path):
    model = save(network(), tmp_path / "model.tflite")
    assert "is the model" in tenon.refusal("report", model, "-o", f"{tmp_path}/./model.tflite")
    assert model.read_bytes() == network().pack()
