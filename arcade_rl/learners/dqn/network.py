"""A small neural network as one vector of weights, and its compiled forward pass, which plays without JAX."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from arcade_rl.compiling import Array, compiled
from arcade_rl.features.parts.inputs import NetworkInputs
from arcade_rl.games.task import Game, copy_into


@compiled
class Batch(NamedTuple):
    """Transitions, as a network sees them."""

    x: Any
    actions: Any
    rewards: Any
    discounts: Any
    next_x: Any
    next_legal: Any


class Shape(NamedTuple):
    """Layer by layer, the vector holds the biases and then, for each input, its weight to each output."""

    sizes: tuple[int, ...]
    tanh: bool
    """The hidden units' activation: tanh, or else ReLU."""
    duelling: bool
    """With this, there is one more output, V, and Q(s, a) = V + A(a) − mean A."""

    @property
    def size(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(self.sizes))

    def layers(self, weights: Any) -> list[tuple[Any, Any]]:
        """Each layer's biases and matrix."""
        layers, start = [], 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            middle, end = start + outputs, start + (inputs + 1) * outputs
            layers.append((weights[start:middle], weights[middle:end].reshape(inputs, outputs)))
            start = end
        return layers

    def random_weights(self, rng: Generator) -> np.ndarray:
        """He's scaling, but for a last layer that starts the values near 0."""
        weights = np.zeros(self.size, np.float32)
        *hidden, (_, last) = self.layers(weights)
        for biases, matrix in hidden:
            matrix[:] = rng.normal(0, math.sqrt((1 if self.tanh else 2) / len(matrix)), matrix.shape)
            biases[:] = rng.uniform(-1, 1, len(biases)) / math.sqrt(len(matrix))
        last[:] = rng.normal(0, 0.1 / math.sqrt(len(last)), last.shape)
        return weights


@compiled
class Network(NamedTuple):
    inputs: NetworkInputs
    theta: np.ndarray
    sizes: Array
    tanh: bool
    duelling: bool
    units: np.ndarray
    """[layer, unit]: the inputs, and then what each layer puts out. NumPy's own numbers keep this in float32."""
    values: Array

    def evaluate(self, game: Game) -> None:
        self.inputs.look(game)
        start, below = 0, self.units[0][: self.sizes[0]]
        copy_into(below, self.inputs.x)
        for layer in range(1, len(self.sizes)):
            above = self.units[layer][: self.sizes[layer]]
            start = self.feed_layer(start, below, above)
            if layer < len(self.sizes) - 1:
                for j in range(len(above)):
                    above[j] = math.tanh(np.float64(above[j])) if self.tanh else max(above[j], np.float32(0))
            below = above
        shift = 0.0
        if self.duelling:
            for action in range(len(self.values)):
                shift += np.float64(below[-1] - below[action]) / len(self.values)
        for action in range(len(self.values)):
            self.values[action] = np.float64(below[action]) + shift if game.legal(action) else np.nan

    def feed_layer(self, start: int, below: np.ndarray, above: np.ndarray) -> int:
        """above ← biases + below·matrix. Returns where the next layer's weights start."""
        for j in range(len(above)):
            above[j] = self.theta[start + j]
        for i in range(len(below)):
            if below[i] != 0:
                row, amount = self.theta[start + (i + 1) * len(above) :], below[i]
                for j in range(len(above)):
                    above[j] += amount * row[j]
        return start + (len(below) + 1) * len(above)

    def look(self, game: Game) -> None:
        pass

    def select(self, action: int) -> None:
        pass


def new_network(shape: Shape, inputs: NetworkInputs, weights: np.ndarray) -> Network:
    units = np.zeros((len(shape.sizes), max(shape.sizes)), np.float32)
    values = np.zeros(shape.sizes[-1] - shape.duelling)
    return Network(inputs, weights, np.array(shape.sizes), shape.tanh, shape.duelling, units, values)
