"""Trains the classifier, and writes shapes.tflite, labels.txt and a picture of each class."""

import argparse
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from .export import to_tflite
from .network import SIDE, Network
from .pictures import LABELS, as_text, draw, draw_batch

PICTURES_A_CLASS = 8  # in each step
PICTURE_SIDE = 240


def train(steps: int, chance: np.random.Generator) -> Network:
    network = Network(chance)
    for step in range(1, steps + 1):
        network.learn(*draw_batch(PICTURES_A_CLASS, SIDE, chance), 0.006 * (1 - step / steps))
        if sys.stderr.isatty():
            bar = "#" * (30 * step // steps)
            print(f"\r  [{bar:30}] step {step}", end="\n" * (step == steps), file=sys.stderr)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.shapes", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=400)
    options = parser.parse_args()
    folder, chance = options.folder, np.random.default_rng(0)

    print(f"Training a small network to tell these apart: {', '.join(LABELS)}", flush=True)
    network = train(options.steps, chance)
    pictures, classes = draw_batch(100, SIDE, chance)
    right = np.count_nonzero(network.forward(pictures)[1][-1].argmax(axis=1) == classes)
    print(f"Before quantising, it gets {right} of {len(classes)} new pictures right.")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))
    for label in LABELS:
        picture = draw(label, 1, PICTURE_SIDE, chance)[0]
        Image.fromarray(picture).save(folder / f"{label}.png")
        (folder / f"{label}.txt").write_text(as_text(picture) + "\n")
    (folder / "shapes.tflite").write_bytes(to_tflite(network, pictures))


if __name__ == "__main__":
    main()
