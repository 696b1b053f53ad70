"""Runs cases through a peer's kernels. It runs in the peer's own environment:

    python peer.py tensorflow|litert|micro FOLDER...

Each folder has model.tflite, RUN/input-K.npy, and the number of outputs in `outputs`. A file
`optimised` or `delegated` asks for those kernels. The folder gains RUN/expected-K.npy and an empty
`judged`, or else `declined` with the peer's reason.
"""

import os
import sys
from pathlib import Path

import numpy as np

MICRO_ARENA_BYTES = 1 << 22


def tflite_runner(interpreter_class, resolvers):
    def run_with(resolver, model, inputs):
        interpreter = interpreter_class(model_content=model, experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        for detail, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(detail["index"], array)
        interpreter.invoke()
        return [  # get_tensor refuses a tensor with no elements
            interpreter.get_tensor(d["index"])
            if all(d["shape"])
            else np.zeros(d["shape"], d["dtype"])
            for d in interpreter.get_output_details()
        ]

    def run(folder, inputs):
        model = (folder / "model.tflite").read_bytes()
        if (folder / "delegated").exists():
            return run_with(resolvers.AUTO, model, inputs)
        if not (folder / "optimised").exists():
            try:
                return run_with(resolvers.BUILTIN_REF, model, inputs)
            except (RuntimeError, ValueError) as error:
                if "find op for builtin opcode" not in str(error):
                    raise
        return run_with(resolvers.BUILTIN_WITHOUT_DEFAULT_DELEGATES, model, inputs)

    return run


def tensorflow():
    import tensorflow as tf

    return tflite_runner(tf.lite.Interpreter, tf.lite.experimental.OpResolverType)


def litert():
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    return tflite_runner(Interpreter, OpResolverType)


def micro():
    from tflite_micro import runtime

    def run(folder, inputs):
        model = (folder / "model.tflite").read_bytes()
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=MICRO_ARENA_BYTES)
        for index, array in enumerate(inputs):
            interpreter.set_input(array, index)
        interpreter.invoke()
        count = int((folder / "outputs").read_text())
        return [np.array(interpreter.get_output(index)) for index in range(count)]

    return run


def judge(run, folder: Path) -> None:
    for inputs in sorted(path for path in folder.iterdir() if path.name.isdigit()):
        count = len(list(inputs.glob("input-*.npy")))
        arrays = [np.load(inputs / f"input-{k}.npy") for k in range(count)]
        for k, array in enumerate(run(folder, arrays)):
            np.save(inputs / f"expected-{k}.npy", array)


def judge_all(run, folders: list[Path]) -> None:
    for folder in folders:
        (folder / "declined").write_text("the peer crashed")
        try:
            judge(run, folder)
        except (RuntimeError, ValueError) as error:
            (folder / "declined").write_text(" ".join(str(error).split()))
        else:
            (folder / "declined").unlink()
            (folder / "judged").touch()


def main() -> None:
    run = {"tensorflow": tensorflow, "litert": litert, "micro": micro}[sys.argv[1]]()
    left = [Path(name) for name in sys.argv[2:]]
    # The kernels abort on some parameters, so a child does the work and is replaced when it dies.
    while left:
        if os.fork() == 0:
            try:
                judge_all(run, left)
            except Exception:
                sys.excepthook(*sys.exc_info())
            os._exit(0)
        os.wait()
        left = [f for f in left if not (f / "judged").exists() and not (f / "declined").exists()]


if __name__ == "__main__":
    main()
