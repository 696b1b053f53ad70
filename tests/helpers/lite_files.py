"""Reads and runs .tflite and .circle files, for the tests of export and passes."""

from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

OPERATOR_NAMES = {
    **{code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()},
    -2: "INSTANCE_NORM",
    -6: "RMS_NORM",
}


def unpack(path: Path) -> schema.ModelT:
    """Circle agrees with TFLite's schema in all that these tests look at."""
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def operators(path: Path) -> list[str]:
    model = unpack(path)
    codes = [code.builtinCode or code.deprecatedBuiltinCode for code in model.operatorCodes]
    return [OPERATOR_NAMES[codes[op.opcodeIndex]] for op in model.subgraphs[0].operators]


def random_inputs(path: Path) -> list[np.ndarray]:
    """Floats reach past 6, so that RELU6 clips."""
    graph, random, inputs = unpack(path).subgraphs[0], np.random.default_rng(1), []
    names = {code: name.lower() for name, code in vars(schema.TensorType).items()}
    for tensor in (graph.tensors[index] for index in graph.inputs):
        reach = 8 if tensor.type == schema.TensorType.FLOAT32 else 128
        inputs.append(random.uniform(-reach, reach, tensor.shape).astype(names[tensor.type]))
    return inputs


def run_litert(path: Path, inputs: list[np.ndarray]) -> list[np.ndarray]:
    litert = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    litert.allocate_tensors()
    for details, array in zip(litert.get_input_details(), inputs, strict=True):
        litert.set_tensor(details["index"], array)
    litert.invoke()
    return [litert.get_tensor(details["index"]) for details in litert.get_output_details()]


def run_tenon(tenon, path: Path, inputs: list[np.ndarray], scratch: Path, *flags):
    for index, array in enumerate(inputs):
        np.save(scratch / f"input-{index}.npy", array)
        flags += ("-i", scratch / f"input-{index}.npy")
    tenon("run", path, *flags, "-o", scratch / "results")
    return numbered(scratch / "results", "output")


def numbered(folder: Path, stem: str) -> list[np.ndarray]:
    count = len(list(folder.glob(f"{stem}-*.npy")))
    return [np.load(folder / f"{stem}-{index}.npy") for index in range(count)]


def assert_same(got: list[np.ndarray], wanted: list[np.ndarray], tolerance=1e-5) -> None:
    """Integers are identical, and floats within `tolerance` of the largest."""
    assert wanted
    for result, expected in zip(got, wanted, strict=True):
        slack = tolerance * np.abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(result, expected, rtol=0, atol=slack, strict=True)
