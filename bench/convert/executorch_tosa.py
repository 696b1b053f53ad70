"""Takes a PyTorch model's name and the .tosa file that ExecuTorch is to make of it.

Runs in the environment of requirements/executorch.txt.
"""

import functools
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.exir import to_edge_transform_and_lower

from . import attempt
from .originals import load


def write(name: str, path: Path) -> None:
    model, tensor = load(name)
    with tempfile.TemporaryDirectory() as folder:
        spec = TosaCompileSpec("TOSA-1.0+FP").dump_intermediate_artifacts_to(folder)
        program = torch.export.export(model, (tensor,))
        to_edge_transform_and_lower(program, partitioner=[TOSAPartitioner(spec)])
        parts = list(Path(folder).glob("*.tosa"))
        if len(parts) != 1:
            raise RuntimeError(f"ExecuTorch split the model into {len(parts)} graphs")
        shutil.copy(parts[0], path)


if __name__ == "__main__":
    attempt(Path(sys.argv[2]), functools.partial(write, sys.argv[1]))
