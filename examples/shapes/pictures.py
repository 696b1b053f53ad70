"""Draws shapes of random colour, size, place and angle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LABELS = ["circle", "square", "triangle", "star", "cross"]


def polygon(radius: Array, angle: Array, sides: int) -> Array:
    """How far outside a regular polygon with its corners on the unit circle."""
    half = np.pi / sides
    outside: Array = radius * np.cos(angle % (2 * half) - half) - np.cos(half)
    return outside


def distance_outside(label: str, x: Array, y: Array) -> Array:
    radius, angle = np.hypot(x, y), np.arctan2(x, -y)
    if label == "circle":
        return np.asarray(radius - 0.85)
    if label == "star":  # the nearer of two edges that meet at a point
        from_point = np.abs((angle + np.pi / 5) % (2 * np.pi / 5) - np.pi / 5)
        return np.asarray(radius * np.cos(from_point - 1.2) - 1.1 * np.cos(1.2))
    if label == "cross":
        near, far = np.minimum(abs(x), abs(y)), np.maximum(abs(x), abs(y))
        return np.asarray(np.maximum(near - 0.25, far - 0.95))
    return polygon(radius, angle, 4 if label == "square" else 3)


def draw(label: str, count: int, side: int, chance: np.random.Generator) -> Array:
    """uint8 pictures [count, side, side, 3] of a bright shape on a darker ground."""

    def each(low: float, high: float, channels: int = 1) -> Array:
        return chance.uniform(low, high, (count, 1, 1, channels)).astype(np.float32)

    steps = np.linspace(-1, 1, side, dtype=np.float32)
    x = steps[None, None, :, None] - each(-0.15, 0.15)
    y = steps[None, :, None, None] - each(-0.15, 0.15)
    size, turn = each(0.6, 0.85), each(0, 2 * np.pi)
    cos, sin = np.cos(turn) / size, np.sin(turn) / size
    outside = distance_outside(label, x * cos + y * sin, y * cos - x * sin)
    cover = np.clip(0.5 - outside * size * side / 2, 0, 1).astype(np.float32)
    pixels = each(10, 100, 3) * (1 - cover) + each(130, 245, 3) * cover
    return np.asarray(pixels + 20 * (chance.random(pixels.shape, np.float32) - 0.5), np.uint8)


def draw_batch(each: int, side: int, chance: np.random.Generator) -> tuple[Array, Array]:
    """Pictures of every class, and their classes."""
    pictures = np.concatenate([draw(label, each, side, chance) for label in LABELS])
    return pictures, np.repeat(np.arange(len(LABELS)), each)


def as_text(picture: Array, rows: int = 18) -> str:
    """A rough look at a picture, for a terminal."""
    grey = picture.mean(axis=2)
    at_row, at_column = (np.linspace(0, len(grey) - 1, n).astype(int) for n in (rows, 2 * rows))
    bright = grey[np.ix_(at_row, at_column)] > (grey.min() + grey.max()) / 2
    return "\n".join("    " + "".join("#" if on else "." for on in row) for row in bright)
