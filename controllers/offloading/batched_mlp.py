"""One multilayer perceptron per agent, all in one buffer, so that a layer is one batched product.

Gradients are written out by hand: at these sizes autograd costs more than the arithmetic.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from vectwin.controllers.offloading.devices import CPU, Array, Device
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.runtime.jit import kernel


class BatchedMLP:
    """ReLU networks of the given layer `widths`. Batches are [agent, row, width]."""

    def __init__(self, agents: int, widths: tuple[int, ...], device: Device = CPU) -> None:
        self.agents, self.widths, self.device = agents, widths, device
        shapes = [(rows, out) for width, out in pairwise(widths) for rows in (width, 1)]
        ends = np.cumsum([0, *(rows * columns for rows, columns in shapes)]).tolist()
        self.size: int = ends[-1]
        self.weights = device.put(np.zeros((agents, self.size), np.float32))
        blocks = [
            self.weights[:, start:end].reshape(agents, *shape)
            for (start, end), shape in zip(pairwise(ends), shapes, strict=True)
        ]
        self.layers = list(zip(blocks[::2], blocks[1::2], strict=True))
        self._zero = device.put(np.zeros((), np.float32))

    def like(self) -> BatchedMLP:
        return BatchedMLP(self.agents, self.widths, self.device)

    def get(self) -> Floats:
        """[agent, parameter]"""
        return self.device.get(self.weights).copy()

    def put(self, weights: Floats) -> None:
        """From [agent, parameter], or from [1, parameter] for all."""
        self.weights[:] = self.device.put(weights)

    def initialise(self, rng: np.random.Generator) -> None:
        """Every agent starts from the same weights, without which an average means nothing."""
        parts = [
            rng.uniform(-1, 1, (width + 1) * out) / np.sqrt(width)
            for width, out in pairwise(self.widths)
        ]
        self.put(np.concatenate(parts, dtype=np.float32)[None])

    def forward(self, inputs: Array) -> list[Array]:
        """The inputs, each hidden layer's activations, and the outputs."""
        values = [inputs]
        for weight, bias in self.layers:
            value = values[-1] @ weight
            value += bias
            if len(values) < len(self.layers):
                self.device.xp.maximum(value, self._zero, out=value)
            values.append(value)
        return values

    def backward(self, values: list[Array], grad: Array, gradient: BatchedMLP | None) -> Array:
        """Push the loss's `grad` at the outputs back through the `values` of `forward`.

        Fills `gradient`, if given. Returns the slope at the first layer, before its ReLU.
        """
        xp = self.device.xp
        ones = xp.ones_like(grad[:, None, :, 0])
        for layer in reversed(range(len(self.layers))):
            if gradient:
                weight, bias = gradient.layers[layer]
                xp.matmul(values[layer].mT, grad, out=weight)
                xp.matmul(ones, grad, out=bias)
            if layer:
                grad = grad @ self.layers[layer][0].mT
                grad *= values[layer] > 0
        return grad


class TrainState:
    """A stack with its slowly following target, and its optimiser's state."""

    def __init__(self, net: BatchedMLP) -> None:
        self.net, self.target = net, net.like()
        self.gradient, self.mean_square = net.like(), net.like()
        self.target.put(net.get())

    def step(self, learning_rate: float, target_keep: float) -> None:
        net, target, mean_square = self.net.weights, self.target.weights, self.mean_square.weights
        terms = np.float32(learning_rate), np.float32(1 - target_keep)
        arguments = (net, target, mean_square, self.gradient.weights, *terms)
        if self.net.device is CPU:
            _step_in_one_pass(*arguments)
        else:
            net[:], target[:], mean_square[:] = _rmsprop(*arguments, self.net.device.xp.sqrt)


def _rmsprop(
    weight: Array, target: Array, mean_square: Array, gradient: Array, rate: Array, follow: Array,
    sqrt: Callable[[Array], Array],
) -> tuple[Array, Array, Array]:  # fmt: skip
    """One step, for arrays or for single numbers, with the target's soft update.

    The floor keeps a dead neuron's mean square from decaying into denormals, which are slow.
    """
    mean_square = mean_square + (gradient * gradient + _FLOOR - mean_square) * _FORGET
    weight = weight - gradient * rate / sqrt(mean_square)
    return weight, target + (weight - target) * follow, mean_square


_FLOOR, _FORGET = np.float32(1e-16), np.float32(0.01)
_rmsprop_of_one = kernel(_rmsprop)


@kernel
def _step_in_one_pass(
    net: Floats, target: Floats, mean_square: Floats, gradient: Floats, rate: Array, follow: Array
) -> None:
    for a in range(net.shape[0]):
        for i in range(net.shape[1]):
            net[a, i], target[a, i], mean_square[a, i] = _rmsprop_of_one(
                net[a, i], target[a, i], mean_square[a, i], gradient[a, i], rate, follow, np.sqrt
            )
