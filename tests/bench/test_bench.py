"""The benchmark's judgements: which peers are timed, and which goals are met."""

import os

import numpy as np
import pytest

from bench import chart, measure, report
from bench.convert import attempt
from bench.figures import Figures, Result, Timing, mode
from bench.models import Case, Model
from bench.peers import Peer
from bench.prepare import why_missing


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda: [np.float32([0, 1.0001])], None),
        (lambda: [np.float32([0, 1.1])], "wrong answer: off by 10.0% of the output's span"),
        (lambda: [np.float32([0, np.nan])], "wrong answer: off by inf% of the output's span"),
        (lambda: [np.float32([0])], "wrong answer: its outputs have other sizes"),
        (lambda: os._exit(1), "crashed"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_peer_is_timed_only_if_right(answer, reason, tmp_path, monkeypatch):
    class Engine:
        def run(self, inputs):
            return answer()

    monkeypatch.setitem(measure.PEERS, "peer", Peer("", "", lambda *_: Engine(), "file"))
    (tmp_path / "file").touch()
    model = Model("m", "own", tmp_path, tmp_path, tmp_path, judged_by_litert=False)
    cases = [Case([], [np.float32([0, 1])])]
    assert measure.refusals(model, ["peer"], cases, 1e-3).get("peer") == reason


def test_a_failed_conversion_leaves_only_its_reason(tmp_path):
    def write(path):
        path.write_text("half")
        raise ValueError("no such\noperator")

    attempt(tmp_path / "model.onnx", write)
    assert why_missing(tmp_path / "model.onnx") == "no such operator"
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx.failed"]


def result(name, tenon, group="corpus", kind="int8", **peers):
    return Result(name, group, kind, {mode(): Timing({"Tenon": tenon, **peers})})


def test_a_mean_is_against_the_best_peer_capped_and_without_short_models():
    results = [
        result("beaten", 1.0, XNNPACK=8.0, OpenVINO=0.25),
        result("capped", 1.0, XNNPACK=50.0),
        result("short", 1e-6, XNNPACK=1.0, OpenVINO=39e-6),
        result("fine", 1e-5, "published", "hybrid", XNNPACK=5e-5),
    ]
    figures = Figures(results=results)
    lines = report.speed_goals(figures).splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines] == [
        ["2", "1.00x", "0.25x (beaten)", "-", "2.2x", "1.3x: 1 of 2", "no"],
        ["1", "4.00x", "5.00x (fine)", "-", "1.7x", "1.05x: 1 of 1", "yes"],
    ]
    assert "short" in report.markdown(figures).split("## Under 40 µs")[1].split("##")[0]
    assert "beaten" in chart.svg(figures)


def test_engines_agree_only_on_equal_integers_and_near_floats():
    assert measure.disagreement([np.float32([0, 1.00001])], [np.float32([0, 1])]) == 0
    assert measure.disagreement([np.int8([0, 101])], [np.int8([0, 100])]) == 0.01
