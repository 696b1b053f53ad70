"""Other families' models, changed throughout: in float16, or without their options."""

import numpy as np
from tflite_builder import tensor_type

from ..case import Case
from . import binary, indexing, layers, reductions, unary, weights

GENERATORS = {}
for module in (binary, indexing, layers, reductions, unary, weights):
    GENERATORS |= module.FAMILIES


def draw_floats(c: Case, family: str) -> None:
    """Makes c the first model from its seed on whose inputs and outputs have float32."""
    for seed in range(c.seed, c.seed + 100):
        trial = Case(family, seed)
        GENERATORS[family](trial)
        if any(tensor.dtype == "float32" for tensor in trial.inputs + trial.outputs):
            vars(c).update(vars(trial) | {"name": c.name})
            return
    raise ValueError(f"{family} has no floats")


def halve(c: Case) -> None:
    for tensor in c.tensors:
        if tensor.dtype != "float32":
            continue
        tensor.dtype, tensor.table.type = "float16", tensor_type("float16")
        if tensor.table.buffer:
            data = c.root.buffers[tensor.table.buffer].data.view("float32")
            tensor.table.buffer = c.buffer(data.astype("float16").tobytes())
        if tensor in c.feeds:
            with np.errstate(over="ignore"):
                c.feeds[tensor] = [array.astype("float16") for array in c.feeds[tensor]]


def in_float16(families: str, delegated: bool):
    def generate(c: Case) -> None:
        draw_floats(c, c.cycle(*families.split()))
        halve(c)
        c.tolerance, c.delegated = 1e-2 if delegated else 2e-3, delegated
        c.not_for |= dict.fromkeys(("tensorflow", "micro"), "it has few float16 kernels")

    return generate


def without_options(c: Case) -> None:
    """TFLite's parser then leaves zeros, which are not always the schema's defaults."""
    GENERATORS[c.cycle("add_powers_of_two", "mul", "add_powers_of_two", "leaky_relu", "gelu")](c)
    operator = weights.last_operator(c)
    operator.builtinOptionsType, operator.builtinOptions = 0, None


FAMILIES = {
    "float16": in_float16(
        "softmax embedding_lookup round atan2 add mul maximum logistic tanh sin floor less", False
    ),
    "float16_delegated": in_float16(
        "conv_2d depthwise_conv_2d fully_connected batch_matmul average_pool_2d div sqrt mean "
        "hard_swish elu squared_difference sum",
        True,
    ),
    "without_options": without_options,
}
