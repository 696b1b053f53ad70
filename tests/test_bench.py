"""The benchmark's judgements: which peers are timed, and which goals are met."""

import os

import numpy as np
import pytest

from bench import measure, report
from bench.convert import attempt
from bench.models import Case, Model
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
    class Peer:
        def run(self, inputs):
            return answer()

    monkeypatch.setitem(measure.PEERS, "peer", (lambda path, threads: Peer(), "file", ""))
    (tmp_path / "file").touch()
    model = Model("m", tmp_path, tmp_path, tmp_path, judged_by_litert=False)
    cases = [Case([], [np.float32([0, 1])])]
    assert measure.refusals(model, ["peer"], cases, 1e-3).get("peer") == reason


def test_a_failed_conversion_leaves_only_its_reason(tmp_path):
    def write(path):
        path.write_text("half")
        raise ValueError("no such\noperator")

    attempt(tmp_path / "model.onnx", write)
    assert why_missing(tmp_path / "model.onnx") == "no such operator"
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx.failed"]


def test_goals_name_the_worst_and_leave_out_what_xnnpack_does_not_run():
    def result(name, kind, **peers):
        return measure.Result(name, kind, 1, {"Tenon": 1.0, **peers}, {})

    results = [
        result("a", "int8", XNNPACK=4.0, ncnn=0.5),
        result("b", "int8", XNNPACK=1.0),
        result("c", "int16", XNNPACK=50.0),
    ]
    lines = report.goals(report.Figures("", results)).splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[3:5]] for line in lines] == [
        ["2.00x (mean of 2)", "yes"],
        ["0.50x (a)", "2 of 3"],
    ]
