"""A script as LiteRT's users write them. test_python_lite.py runs it with its import changed."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def noise(details, rng):
    dtype = details["dtype"]
    if np.issubdtype(dtype, np.floating):
        return rng.uniform(-1, 1, details["shape"]).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, details["shape"], dtype)


def main(path, frames):
    interpreter = Interpreter(
        model_path=path, num_threads=2, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    seen = {"before": interpreter.get_input_details() + interpreter.get_output_details()}
    interpreter.allocate_tensors()
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
    seen["after"] = inputs + outputs
    seen["signatures"] = interpreter.get_signature_list()

    rng, results = np.random.default_rng(0), []
    first_output = interpreter.tensor(outputs[0]["index"])
    for frame in range(frames):
        for details in inputs:
            if frame % 2:
                interpreter.tensor(details["index"])()[0] = noise(details, rng)[0]
            else:
                interpreter.set_tensor(details["index"], noise(details, rng))
        interpreter.invoke()
        results.append(first_output().copy())
        results.extend(interpreter.get_tensor(details["index"]) for details in outputs)
        if frame == frames // 2:
            interpreter.reset_all_variables()
    return seen, results
