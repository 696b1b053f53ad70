"""Three 3x3 convolutions of stride 2 and a fully connected layer, trained with Adam."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .pictures import LABELS, Array

SIDE = 32
CHANNELS = [3, 16, 32, 32]
TAPS = [(row, column) for row in range(3) for column in range(3)]


@dataclass
class Layer:
    weights: Array  # [outputs, inputs]; a convolution's inputs are its taps, then its channels
    bias: Array


def patches_of(x: Array) -> Array:
    """What each output pixel sees. With an even side, SAME padding is all at the far edges."""
    side = x.shape[1]
    padded = np.pad(x, [(0, 0), (0, 1), (0, 1), (0, 0)])
    return np.concatenate([padded[:, r : r + side : 2, c : c + side : 2] for r, c in TAPS], axis=3)


def spread(gradient: Array) -> Array:
    """The transpose of patches_of."""
    count, half, _, depth = gradient.shape
    side = 2 * half
    padded = np.zeros((count, side + 1, side + 1, depth // len(TAPS)), np.float32)
    for (r, c), part in zip(TAPS, np.split(gradient, len(TAPS), axis=3), strict=True):
        padded[:, r : r + side : 2, c : c + side : 2] += part
    return padded[:, :side, :side]


class Network:
    def __init__(self, chance: np.random.Generator):
        sizes = [(9 * a, b) for a, b in pairwise(CHANNELS)]
        sizes.append(((SIDE // 8) ** 2 * CHANNELS[-1], len(LABELS)))
        self.layers = [
            Layer(chance.standard_normal((b, a), np.float32) * (2 / a) ** 0.5, np.zeros(b, "f"))
            for a, b in sizes
        ]
        self.parameters = [p for layer in self.layers for p in (layer.weights, layer.bias)]
        self.moments = [(np.zeros_like(p), np.zeros_like(p)) for p in self.parameters]
        self.steps = 0

    def forward(self, pictures: Array) -> tuple[list[Array], list[Array]]:
        """Each layer's input, as rows, and its output. The last output is the logits."""
        x = (pictures.astype(np.float32) - 128) / 128
        inputs, outputs = [], []
        for layer in self.layers:
            is_last = layer is self.layers[-1]
            seen = x.reshape(len(x), -1) if is_last else patches_of(x)
            inputs.append(seen.reshape(-1, seen.shape[-1]))
            x = (inputs[-1] @ layer.weights.T + layer.bias).reshape(*seen.shape[:-1], -1)
            x = x if is_last else np.maximum(x, 0)
            outputs.append(x)
        return inputs, outputs

    def gradients(self, pictures: Array, classes: Array) -> list[Array]:
        """Of the cross-entropy, in the order of the parameters."""
        inputs, outputs = self.forward(pictures)
        error = np.exp(outputs[-1] - outputs[-1].max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[np.arange(len(classes)), classes] -= 1
        found: list[Array] = []
        for index in reversed(range(len(self.layers))):
            rows = error.reshape(len(inputs[index]), -1)
            found[:0] = [rows.T @ inputs[index], rows.sum(axis=0)]
            if index > 0:
                error = (rows @ self.layers[index].weights).reshape(*error.shape[:-1], -1)
                error = spread(error) if error.ndim == 4 else error
                error = error.reshape(outputs[index - 1].shape) * (outputs[index - 1] > 0)
        return found

    def learn(self, pictures: Array, classes: Array, rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for parameter, gradient, (mean, square) in zip(
            self.parameters, self.gradients(pictures, classes), self.moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)
