"""Runs a model over a Parquet data set with Ray Data, and writes the results beside each row.

    python examples/ray_data.py model.tflite pictures/ results/ [--address auto]

The data set has a column for each of the model's inputs, under its name and without the batch axis.
"""

import argparse
import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import ray
import tenon
from numpy.typing import NDArray

Batch = dict[str, NDArray[Any]]


class Predict:
    """One lives in each worker. Ray pickles the model to get it there, so workers need no file."""

    def __init__(self, model: tenon.Model) -> None:
        self.model = model

    def __call__(self, batch: Batch) -> Batch:
        names = [tensor.name for tensor in self.model.inputs]
        rows = zip(*(batch[name] for name in names), strict=True)
        results = [self.model.run(dict(zip(names, row, strict=True))) for row in rows]
        kept = {name: column for name, column in batch.items() if name not in names}
        return kept | {name: np.concatenate([row[name] for row in results]) for name in results[0]}


def start_ray_here(cpus: int) -> None:
    """Ray asks the clouds' metadata servers where it is, with statistics on or off, unless a file
    in its home folder says. So this run gets a home of its own, with links to all that ours has."""
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home)
    atexit.register(ray.shutdown)  # this comes first
    (config := home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    for entry in Path.home().glob("*"):
        if entry.name != config.name:
            (home / entry.name).symlink_to(entry)
    os.environ["HOME"] = str(home)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    no_tpu = {"TPU": 0}  # it would ask about those too
    ray.init("local", num_cpus=cpus, resources=no_tpu, include_dashboard=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("results")
    parser.add_argument("--address", default="local", help="a cluster (default: start one here)")
    parser.add_argument("--workers", type=int, default=2, help="each takes one CPU")
    args = parser.parse_args()

    model = tenon.load(args.model)
    if args.address == "local":
        start_ray_here(cpus=args.workers + 1)  # reading and writing need one too
    else:
        ray.init(args.address)
    ray.data.read_parquet(args.data).map_batches(
        Predict,
        fn_constructor_args=[model],
        compute=ray.data.ActorPoolStrategy(size=args.workers),
        num_cpus=1,
        batch_size=64,
    ).write_parquet(args.results)


if __name__ == "__main__":
    main()
