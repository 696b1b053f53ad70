"""Lets a test in another environment call Arm's Python module, by pickles on the standard streams.

The first reply is the module's interface. Then each request is the arguments of one `run`.
"""

import os
import pickle
import sys

import tosa_tools.tosa_reference_model as arm


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # the module prints
    enums = {
        kind.__name__: {name: int(value) for name, value in kind.__members__.items()}
        for kind in [arm.GraphStatus, arm.ThreadingPolicy]
    }
    pickle.dump((arm.run.__doc__, enums), replies)
    while sys.stdin.buffer.peek(1):
        tosa, inputs, options = pickle.load(sys.stdin.buffer)
        outputs, status = arm.run(tosa, inputs, **options)
        pickle.dump((outputs, str(status)), replies)


if __name__ == "__main__":
    main()
