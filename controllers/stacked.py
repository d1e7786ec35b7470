"""One multilayer perceptron per agent, all in one buffer, so that a layer is one batched product.

Gradients are written out by hand: at these sizes autograd costs more than the arithmetic.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from vectwin.twin.arrays import Floats


class Stack:
    """ReLU networks of the given layer `widths`. Batches are [agent, row, width]."""

    def __init__(self, agents: int, widths: tuple[int, ...], device: str = "cpu") -> None:
        self.agents, self.widths = agents, widths
        shapes = [(rows, out) for width, out in pairwise(widths) for rows in (width, 1)]
        self.size = sum(rows * columns for rows, columns in shapes)
        self.flat = torch.zeros(agents * self.size, device=device)
        blocks = self.flat.split([agents * rows * columns for rows, columns in shapes])
        self._blocks = [b.view(agents, *shape) for b, shape in zip(blocks, shapes, strict=True)]
        self.layers = list(zip(self._blocks[::2], self._blocks[1::2], strict=True))

    def like(self) -> "Stack":
        return Stack(self.agents, self.widths, str(self.flat.device))

    def get(self) -> Floats:
        """[agent, parameter]"""
        return torch.cat([block.flatten(1) for block in self._blocks], dim=1).cpu().numpy()

    def put(self, weights: Floats) -> None:
        """From [agent, parameter], or from [1, parameter] for all."""
        parts = torch.tensor(weights).split([block[0].numel() for block in self._blocks], dim=1)
        for block, part in zip(self._blocks, parts, strict=True):
            block.flatten(1).copy_(part)

    def initialise(self, rng: np.random.Generator) -> None:
        """Every agent starts from the same weights, without which an average means nothing."""
        parts = [
            rng.uniform(-1, 1, (width + 1) * out) / np.sqrt(width)
            for width, out in pairwise(self.widths)
        ]
        self.put(np.concatenate(parts, dtype=np.float32)[None])

    def forward(self, inputs: Tensor) -> list[Tensor]:
        """The inputs, each hidden layer's activations, and the outputs."""
        values = [inputs]
        for weight, bias in self.layers[:-1]:
            values.append(torch.bmm(values[-1], weight).add_(bias).relu_())
        weight, bias = self.layers[-1]
        return [*values, torch.bmm(values[-1], weight).add_(bias)]

    def backward(self, values: list[Tensor], slope: Tensor, gradient: "Stack | None") -> Tensor:
        """Push the loss's `slope` at the outputs back through the `values` of `forward`.

        Fills `gradient`, if given. Returns the slope at the first layer, before its ReLU.
        """
        for layer in reversed(range(len(self.layers))):
            if gradient:
                weight, bias = gradient.layers[layer]
                torch.bmm(values[layer].mT, slope, out=weight)
                torch.sum(slope, dim=1, keepdim=True, out=bias)
            if layer:
                slope = torch.bmm(slope, self.layers[layer][0].mT)
                slope = torch.ops.aten.threshold_backward.default(slope, values[layer], 0)
        return slope


class Trained:
    """A stack with its slowly following target, and RMSProp with its epsilon under the root."""

    def __init__(self, net: Stack) -> None:
        self.net, self.target = net, net.like()
        self.gradient, self.mean_square = net.like(), net.like()
        self.target.flat.copy_(net.flat)
        self._scale = torch.empty_like(net.flat)

    def step(self, learning_rate: float, target_keep: float) -> None:
        gradient, mean_square = self.gradient.flat, self.mean_square.flat
        mean_square.mul_(0.99).addcmul_(gradient, gradient, value=0.01)
        torch.add(mean_square, 1e-16, out=self._scale).rsqrt_()
        self.net.flat.addcmul_(gradient, self._scale, value=-learning_rate)
        self.target.flat.lerp_(self.net.flat, 1 - target_keep)
