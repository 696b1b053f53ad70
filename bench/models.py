"""Finds the models of a folder, with their inputs and their reference outputs."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = list[NDArray[Any]]

CORE = (
    "kws_int8",
    "resnet8_int8",
    "vww_int8",
    "anomaly_int8",
    "mobilenet_v2_int8",
    "resnet8_f32",
    "vww_f32",
    "anomaly_f32",
)
HUB = {
    "resnet18": "timm/resnet18.a1_in1k",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "resnet50": "timm/resnet50.a1_in1k",
    "vit": "google/vit-base-patch16-224",
}
FLOAT_TOLERANCE = 1e-4


@dataclass
class Case:
    inputs: Arrays
    expected: Arrays


@dataclass
class Model:
    name: str
    group: str
    path: Path  # what Tenon reads
    tflite: Path  # what LiteRT reads: the same file, or the same network
    converted: Path  # the folder of the other peers' files
    judged_by_litert: bool  # the expected outputs are the installed LiteRT's, so round as it does


def find_models(path: Path) -> dict[str, Path]:
    """A file called model.tflite goes by its folder's name."""
    if path.is_file():
        return {path.parent.name if path.stem == "model" else path.stem: path}
    found = {}
    for file in sorted(path.rglob("*")):
        if file.suffix.lower() == ".tflite":
            name = file.parent if file.stem == "model" else file.with_suffix("")
            found[name.name if name == path else str(name.relative_to(path))] = file
    return found


def stored_cases(model: Path) -> list[Case]:
    """Beside model.tflite, folders 0, 1, ... may hold input-<k>.npy and expected-<k>.npy."""

    def load(folder: Path, stem: str) -> Arrays:
        count = len(list(folder.glob(f"{stem}-*.npy")))
        return [np.load(folder / f"{stem}-{k}.npy") for k in range(count)]

    if model.stem != "model":
        return []
    folders = sorted(path for path in model.parent.iterdir() if path.name.isdigit())
    return [Case(load(folder, "input"), load(folder, "expected")) for folder in folders]


def save_case(folder: Path, case: Case) -> None:
    (folder / "0").mkdir(parents=True, exist_ok=True)
    for stem, arrays in ("input", case.inputs), ("expected", case.expected):
        for k, array in enumerate(arrays):
            np.save(folder / "0" / f"{stem}-{k}.npy", array)


def random_inputs(details: list[dict[str, Any]], seed: int) -> Arrays:
    """Integers that are not quantised may be indices, so they stay 0."""
    chance = np.random.default_rng(seed)
    inputs: Arrays = []
    for detail in details:
        dtype, shape = np.dtype(detail["dtype"]), tuple(detail["shape"])
        if dtype.kind == "f":
            inputs.append(np.asarray(chance.random(shape), dtype))
        elif detail["quantization"][0]:
            limits = np.iinfo(dtype)
            inputs.append(chance.integers(limits.min, limits.max, shape, dtype, endpoint=True))
        else:
            inputs.append(np.zeros(shape, dtype))
    return inputs


def largest_error(got: Arrays, expected: Arrays) -> float:
    """As a share of the expected tensor's span, in which one step of an integer is at most 5%."""
    if [array.size for array in got] != [array.size for array in expected]:
        return math.inf
    errors = [0.0]
    for ours, theirs in zip(got, expected, strict=True):
        if theirs.size:
            values = theirs.ravel().astype(np.float64)
            least = np.abs(values).max() if theirs.dtype.kind == "f" else 20
            error = np.abs(ours.ravel() - values).max() / max(np.ptp(values), least, 1e-30)
            errors.append(float(np.nan_to_num(error, nan=math.inf)))
    return max(errors)


def count_differences(got: NDArray[Any], expected: NDArray[Any]) -> int:
    """Integers must be equal. Floats may be off by FLOAT_TOLERANCE of the largest value."""
    if got.size != expected.size:
        return int(expected.size)
    got, expected = got.ravel(), expected.ravel()
    if expected.dtype.kind not in "fc":
        return int(np.count_nonzero(got != expected))
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    near = np.isclose(got, expected, FLOAT_TOLERANCE, FLOAT_TOLERANCE * largest, equal_nan=True)
    return int(np.count_nonzero(~near))
