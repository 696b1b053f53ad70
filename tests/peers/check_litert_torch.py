"""`make peers WHAT=litert-torch`: the manual's way from PyTorch through a .tflite file."""

import os
import re
import subprocess

import numpy as np
from conftest import ROOT


def test_the_page_from_pytorch_to_a_tflite_file(tenon, tmp_path):
    page = (ROOT / "docs/from-pytorch.md").read_text().split("\n## Through ExecuTorch")[0]
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    folder = subprocess.check_output([ROOT / "scripts/python-env", "pytorch"], text=True).strip()
    environment = os.environ | {"PATH": f"{tenon.path.parent}:{os.environ['PATH']}"}
    for wanted, program in [("python", [f"{folder}/bin/python", "-c"]), ("sh", ["sh", "-ec"])]:
        code = "".join(code for language, code in blocks if language == wanted)
        subprocess.run([*program, code], cwd=tmp_path, env=environment, check=True)

    pytorch = np.load(tmp_path / "pytorch.npy")
    for results, share in [("float", 1e-4), ("int8", 0.05)]:
        error = np.load(tmp_path / results / "output-0.npy") - pytorch
        assert abs(error).max() <= share * abs(pytorch).max()
