"""Passes meet each other in seeded random graphs, whose results must not change.

TENON_PASS_SEEDS=2000 tries more graphs.
"""

import os
import random
import re

import numpy as np

from passes.case import Graph, window

SEEDS = int(os.environ.get("TENON_PASS_SEEDS", "120"))


class RandomGraph:
    """Each step reads a recent tensor, and gives one whose shape it knows."""

    def __init__(self, seed):
        self.choose, self.g = random.Random(seed), Graph()
        self.dtype = self.choose.choice(["float32", "float32", "int8", "uint8", "int16"])
        self.tensors = [self.g.input(self.dtype, [1, 2, 3, 4], *self.quantisation())]
        steps = [self.transpose] * 3 + [self.unary, self.binary] * 2
        steps += [self.reshape, self.slice, self.pad, self.mean, self.conv, self.concatenate]
        for _ in range(12):
            x = self.choose.choice([self.tensors[-1]] * 4 + self.tensors[-3:])
            self.tensors.append(self.choose.choice(steps)(x) or x)
        self.g.output(*dict.fromkeys([self.tensors[-1], self.choose.choice(self.tensors)]))

    def quantisation(self):
        if self.dtype == "float32":
            return None, 0
        zero_point = {"int8": -5, "uint8": 120, "int16": 0}[self.dtype]
        return self.choose.choice([0.05, 0.05, 0.11]), zero_point

    def rescaled(self, shape):
        return self.g.tensor(self.dtype, shape, *self.quantisation())

    def constant(self, *shape):
        values = self.g.values(*shape) * self.choose.choice([0, 1, 1, 1])
        if self.dtype != "float32":
            values = (np.abs(values) * 60).astype(self.dtype)
        return self.g.constant(values, *self.quantisation())

    def transpose(self, x):
        order = self.choose.sample(range(x.rank), x.rank)
        if x.rank == 4:
            order = self.choose.choice([order, [0, 3, 1, 2], [0, 3, 1, 2], [0, 2, 3, 1]])
        return self.g.TRANSPOSE(x, order, to=self.g.like(x, [x.shape[axis] for axis in order]))

    def reshape(self, x):
        shape = self.choose.choice([x.shape, x.shape[::-1], (1, 1, 1, int(np.prod(x.shape)))])
        return self.g.reshape(x, shape, to=self.g.like(x, shape))

    def unary(self, x):
        name = self.choose.choice(["RELU", "RELU6", "RELU_N1_TO_1"][: 2 + (self.dtype != "int16")])
        return getattr(self.g, name)(x, to=self.rescaled(x.shape))

    def binary(self, x):
        others = [t for t in self.tensors if t.shape == x.shape]
        others += [self.constant(*shape) for shape in (x.shape, x.shape[-1:], (1,))]
        name = self.choose.choice(["Add", "Add", "Mul", "Sub"])
        operands = self.choose.sample([x, self.choose.choice(others)], 2)
        fields = {"table": name, "fused_activation_function": self.choose.choice([0, 0, 0, 1])}
        return getattr(self.g, name.upper())(*operands, to=self.rescaled(x.shape), **fields)

    def slice(self, x):
        begin = [self.choose.choice([0, 0, 0, size // 2]) for size in x.shape]
        shape = [size - start for size, start in zip(x.shape, begin, strict=True)]
        return self.g.SLICE(x, begin, shape, to=self.g.like(x, shape))

    def pad(self, x):
        margins = [[self.choose.choice([0, 0, 1]) for _ in range(2)] for _ in x.shape]
        shape = [size + sum(pair) for size, pair in zip(x.shape, margins, strict=True)]
        return self.g.PAD(x, margins, to=self.g.like(x, shape))

    def mean(self, x):
        axes = self.choose.sample(range(x.rank), min(x.rank, self.choose.choice([1, 2])))
        keep = len(axes) == x.rank or self.choose.random() < 0.5
        shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
        return self.g.MEAN(x, axes, table="Reducer", keep_dims=keep, to=self.rescaled(shape))

    def conv(self, x):
        if x.rank != 4 or self.dtype != "float32":
            return None
        weights, result = self.g.values(3, 2, 1, x.shape[3]), self.g.like(x, [*x.shape[:3], 3])
        return self.g.CONV_2D(x, weights, self.g.values(3), table="Conv2D", to=result, **window(0))

    def concatenate(self, x):
        axis = self.choose.randrange(-x.rank, x.rank)
        shape = [size * (1 + (i == axis % x.rank)) for i, size in enumerate(x.shape)]
        return self.g.CONCATENATION(
            x, x, table="Concatenation", axis=axis, to=self.g.like(x, shape)
        )


def test_random_graphs_keep_their_results(tenon, tmp_path):
    fired = set()
    for seed in range(SEEDS):
        before, after = tmp_path / f"{seed}.tflite", tmp_path / "after.tflite"
        before.write_bytes(RandomGraph(seed).g.pack())
        flags = ["--passes", "convert_nchw_to_nhwc"] * (seed % 2)
        flags += ["--rounding", ["tensorflow", "litert", "micro"][seed % 3]]
        report = tenon("convert", before, "-o", after, "-O", "--verify", *flags).stderr
        fired.update(re.findall(r"^(\w+) +[1-9]\d* rewrite", report, re.MULTILINE))
        again = tenon("convert", after, "-o", after, "-O").stderr
        assert "rewrite" not in again, f"graph {seed} had not settled"
    assert len(fired) >= 10, fired
