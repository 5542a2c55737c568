"""Gradient descent for the default rule's networks."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from whichk.select.network import Network

# Given the network's outputs on a batch's rows, the gradient of the loss with respect to them.
Gradient = Callable[[np.ndarray], np.ndarray]


def untrained(names: tuple[str, ...], inputs: np.ndarray, widths: list[int], random: Generator) -> Network:
    some = inputs[:: len(inputs) // 200_000 + 1].astype(np.float32)
    low, high = np.percentile(some, [0.05, 99.95], axis=0).astype(np.float16)  # as they are stored
    high = np.maximum(high, low + abs(low) / 100 + np.float16(0.001))
    layers = [
        np.vstack([random.normal(0, np.sqrt(2 / before), (before, after)), np.zeros(after)]).astype(
            np.float32
        )
        for before, after in pairwise([inputs.shape[1], *widths])
    ]
    layers[-1] *= 0.1
    return Network(names, low.astype(np.float32), high.astype(np.float32), layers)


def descend(
    network: Network, batches: Iterator[tuple[np.ndarray, Gradient]], steps: int, rate: float, decay: float
) -> Network:
    """AdamW with a warm start and a cosine schedule. Batches hold scaled inputs."""
    speeds, scales = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    for step, (inputs, gradient_of) in zip(range(1, steps + 1), batches, strict=False):
        values = network.activations(inputs)
        gradient = gradient_of(values[-1]).astype(np.float32)
        size = np.float32(rate * min(1, step / 200) * (1 + np.cos(np.pi * step / steps)) / 2)
        for depth, layer in reversed(list(enumerate(network.layers))):
            slope = np.vstack([values[depth].T @ gradient, gradient.sum(axis=0)])
            if depth:
                gradient = gradient @ layer[:-1].T * (values[depth] > 0)
            speeds[depth] += 0.1 * (slope - speeds[depth])
            scales[depth] += 0.01 * (slope**2 - scales[depth])
            layer -= size * (
                speeds[depth] / (np.sqrt(scales[depth] / (1 - 0.99**step)) + 1e-7) + decay * layer
            )
    return network
