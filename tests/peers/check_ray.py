"""`make peers WHAT=ray`: examples/ray_data.py, on a cluster that talks to nothing but loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import python_models as models
import tenon

ROOT = Path(__file__).resolve().parents[2]
UNSHARE = ["unshare", "--map-root-user", "--net"]


def has_namespaces():
    return shutil.which("unshare") and subprocess.run([*UNSHARE, "true"]).returncode == 0


def test_a_pickled_model_scores_a_data_set(tmp_path):
    python = subprocess.check_output([ROOT / "scripts/python-env", "ray"], text=True).strip()
    pictures = models.picture(500)
    np.save(tmp_path / "pictures.npy", pictures)
    (tmp_path / "model.tflite").write_bytes(models.classifier())
    # Without this file, Ray asks the clouds' metadata servers where it is, statistics or not.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    words = [f"{python}/bin/python", ROOT / "tests/peers/run_ray.py", tmp_path]
    words.append(ROOT / "examples/ray_data.py")
    with tempfile.TemporaryDirectory() as short:  # for the paths of Ray's sockets
        settings = {
            "HOME": str(tmp_path),
            "PYTHONPATH": str(ROOT / "python"),
            "RAY_TMPDIR": short,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: the node is at loopback
            "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(200 << 20),
        }
        said = subprocess.check_output(
            [*UNSHARE, *words, "--own-network"] if has_namespaces() else words,
            env=os.environ | settings,
            text=True,
            timeout=900,
        )
    assert "nodes at 127.0.0.1\n" in said
    wanted = tenon.load(tmp_path / "model.tflite")(pictures)
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), wanted, strict=True)
    assert len(np.unique(wanted, axis=0)) > 10
