"""A new virtual environment outside the checkout, with a model to try."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import python_models as models

ROOT = Path(__file__).resolve().parents[2]

RUNS_A_MODEL = """
import pickle, sys, numpy, tenon
assert tenon.__file__.startswith(sys.prefix)
a = numpy.load("a.npy")
model = pickle.loads(pickle.dumps(tenon.load("model.tflite")))
assert (model(a, a + 1)[1] == a * (a + 1)).all()
assert tenon.lite.Interpreter("model.tflite").get_input_details()[1]["name"] == "b"
tenon.convert(model, "model.tosa", optimise=True, verify=True)
assert tenon.check("model.tosa")
"""


class Environment:
    def __init__(self, folder, *requirements, env=None):
        self.folder, self.bin = folder, folder / "env/bin"
        (folder / "model.tflite").write_bytes(models.arithmetic())
        np.save(folder / "a.npy", np.float32([[1, 2, 3], [4, 5, 6]]))
        self.run(sys.executable, "-m", "venv", "--without-pip", "env")
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python"]
        self.run(*pip, "install", "--no-compile", *requirements, env=env)

    def run(self, *words, status=0, env=None):
        clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            words, cwd=self.folder, env=clean | (env or {}), capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def python(self, script, status=0):
        return self.run(self.bin / "python", "-c", script, status=status)

    def assert_complete(self):
        """The module, the formats that need libraries, and the command."""
        self.python(RUNS_A_MODEL + "tenon.convert(model, 'm.json'); tenon.convert(model, 'm.zip')")
        self.python("import tenon; tenon.load('m.json'); tenon.load('m.zip')")
        self.run(self.bin / "tenon", "run", "m.json", "-i", "a.npy", "-i", "a.npy", "-o", "out")
        assert np.load(self.folder / "out/output-1.npy")[1].tolist() == [16, 25, 36]
