"""examples/ray_data.py against a stand-in for Ray. `make peers WHAT=ray` tries the real one."""

import atexit
import os
import runpy
import sys
from pathlib import Path
from unittest import mock

import python_models as models

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/ray_data.py"


def test_a_local_cluster_is_told_that_it_is_in_no_cloud(tmp_path, monkeypatch):
    def init(address, **more):
        told = (Path.home() / "ray_bootstrap_config.yaml").read_text()
        settings = (Path.home() / ".settings/storage").read_text()
        starts.append((told, os.environ["RAY_USAGE_STATS_ENABLED"], settings))

    starts, at_exit, model = [], [], tmp_path / "model.tflite"
    model.write_bytes(models.classifier())
    (tmp_path / ".settings").mkdir()
    (tmp_path / ".settings/storage").write_text("ours")
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setitem(sys.modules, "ray", mock.Mock(init=init))
    monkeypatch.setattr(sys, "argv", ["ray_data.py", str(model), "data", "results"])
    monkeypatch.setattr(atexit, "register", lambda *call: at_exit.append(call))
    with mock.patch.dict(os.environ, {"HOME": str(tmp_path)}, clear=True):
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    for function, *arguments in reversed(at_exit):
        function(*arguments)
    assert starts == [("provider: {type: local}\n", "0", "ours")]
    assert sorted(tmp_path.rglob("*")) == before
