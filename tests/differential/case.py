"""One random model with its inputs, and the random choices that generators share."""

from __future__ import annotations

import zlib

import numpy as np
from tflite_builder import ACTIVATIONS, Model, Tensor

QUANTISED = ("int8", "uint8", "int16")
RUNS = 2


class Case(Model):
    """A Model whose inputs come with data. A generator may set these for its model:

    optimised: the peers ("tensorflow", "litert") whose reference kernel is wrong, so that their
        optimised one judges. That also happens by itself where they have no reference kernel.
    not_for: from a peer's name to the reason why it cannot judge.
    delegated: only LiteRT's default delegate, XNNPACK, runs it, so that judges.
    tolerance: for floats, as a share of the tensor's largest value.
    relative: that share is of each element's own size.
    steps: from a peer's name to how far integers may differ from its own, where its builds differ.
    """

    def __init__(self, family: str, seed: int):
        super().__init__()
        self.name = f"{family}-{seed}"
        self.seed = seed
        self.random = np.random.default_rng([zlib.crc32(family.encode()), seed])
        self.feeds: dict[Tensor, list[np.ndarray]] = {}
        self.optimised: set[str] = set()
        self.not_for: dict[str, str] = {}
        self.delegated = False
        self.tolerance = 1e-4
        self.relative = False
        self.steps: dict[str, int] = {}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def cycle(self, *choices):
        """Goes through the choices by seed, so that even a small sample meets each."""
        return choices[self.seed % len(choices)]

    def chance(self, probability=0.5) -> bool:
        return bool(self.random.random() < probability)

    def integer(self, low: int, high: int) -> int:
        """Both ends included."""
        return int(self.random.integers(low, high + 1))

    def spread(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def shape(self, least_rank=1, most_rank=4, largest=5) -> tuple[int, ...]:
        return tuple(self.integer(1, largest) for _ in range(self.integer(least_rank, most_rank)))

    def broadcast_shapes(self, most_rank=4) -> tuple[tuple[int, ...], tuple[int, ...]]:
        full = self.shape(1, most_rank, 6)
        if self.chance(0.4):
            return full, full
        first, second = (tuple(self.pick(1, size, size) for size in full) for _ in range(2))
        second = second[self.integer(0, len(full)) :]
        return self.pick((first, second), (second, first))

    def activation(self) -> int:
        return ACTIVATIONS[self.pick("none", "none", "relu", "relu6", "relu_n1_to_1")]

    def quantisation(self, dtype: str, reach: float | None = None) -> tuple[float | None, int]:
        """A scale and a zero point under which the type spans about -reach to reach."""
        if dtype not in QUANTISED:
            return None, 0
        limits = np.iinfo(dtype)
        scale = (reach or self.spread(0.5, 12)) * 2 / (limits.max - limits.min)
        if self.chance(0.15):  # powers of two make ties
            scale = 2.0 ** round(np.log2(scale))
        if dtype == "int16":
            return scale, 0
        middle, anywhere = limits.min + 128, self.integer(limits.min, limits.max)
        return scale, self.pick(limits.min, middle, anywhere, middle + self.integer(-30, 30))

    def values(self, dtype: str, shape, low=None, high=None) -> np.ndarray:
        """Random data. The bounds are on stored values, and integers often touch them."""
        if dtype == "bool":
            return np.asarray(self.random.random(shape) < 0.5)
        if np.dtype(dtype).kind == "c":
            parts = self.random.uniform(-4, 4, (2, *shape))
            return np.asarray(parts[0] + 1j * parts[1], dtype)
        if np.dtype(dtype).kind == "f":
            bounds = (-4 if low is None else low, 4 if high is None else high)
            return np.asarray(self.random.uniform(*bounds, shape), dtype)
        limits = np.iinfo(dtype)
        wide = limits.bits > 16
        low = (max(limits.min, -1000) if wide else limits.min) if low is None else low
        high = (1000 if wide else limits.max) if high is None else high
        data = self.random.integers(low, high, shape, endpoint=True)
        ends = self.random.choice([low, high], shape)
        return np.where(self.random.random(shape) < 0.06, ends, data).astype(dtype)

    def feed(self, tensor: Tensor, draw) -> Tensor:
        """Gives an input its data: an array, or a function that draws one for each run."""
        arrays = [draw() if callable(draw) else draw for _ in range(RUNS)]
        self.feeds[tensor] = [np.asarray(a, tensor.dtype).reshape(tensor.shape) for a in arrays]
        return tensor

    def operand(self, dtype: str, shape, quant=None, *, low=None, high=None, constant=False):
        """An input or a constant with random data. `quant=(None, 0)` makes it plain integers."""
        quant = quant or self.quantisation(dtype)
        if constant:
            return self.constant(self.values(dtype, shape, low, high), *quant)
        tensor = self.input(dtype, shape, *quant)
        return self.feed(tensor, lambda: self.values(dtype, shape, low, high))

    def result(self, dtype: str, shape, reach: float | None = None) -> Tensor:
        return self.tensor(dtype, shape, *self.quantisation(dtype, reach))


def reach_of(tensor: Tensor) -> float:
    """About the largest real value in a tensor."""
    if tensor.scale is None:
        return 4.0
    return float(np.max(tensor.scale)) * (32768 if tensor.dtype == "int16" else 128)
