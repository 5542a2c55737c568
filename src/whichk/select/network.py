"""Small neural networks. `python -m training` rebuilds them."""

import json
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.json")
# A larger matrix product wakes OpenBLAS's threads, which would then spin against ours.
_SMALL_PRODUCT = 2**18

Facts = dict[str, np.ndarray]  # named columns of a network's inputs


class Inputs(NamedTuple):
    names: tuple[str, ...]
    rows: np.ndarray

    @classmethod
    def of(cls, columns: Mapping[str, Any], n_rows: int) -> "Inputs":
        """Each column is an array, or one number for all the rows."""
        table = np.empty((len(columns), n_rows))
        for place, column in enumerate(columns.values()):
            table[place] = column
        return cls(tuple(columns), np.ascontiguousarray(table.T))


@dataclass(frozen=True)
class Network:
    """Inputs are held to the range seen in training and mapped to -1..1. Hidden layers are rectified."""

    inputs: tuple[str, ...]  # their names, in order
    low: np.ndarray
    high: np.ndarray
    layers: list[np.ndarray]  # the last row of each is its bias

    def scaled(self, inputs: np.ndarray) -> np.ndarray:
        return ((inputs.astype(np.float32) - self.low) * (2 / (self.high - self.low)) - 1).clip(-1, 1)

    def activations(self, scaled: np.ndarray) -> list[np.ndarray]:
        values = [scaled]
        for layer in self.layers:
            values.append(values[-1] @ layer[:-1] + layer[-1])
            if layer is not self.layers[-1]:
                np.maximum(values[-1], 0, out=values[-1])
        return values

    def __call__(self, inputs: Inputs) -> np.ndarray:
        if inputs.names != self.inputs:
            raise RuntimeError("The network was trained on other inputs. Rebuild it: python -m training")
        rows = _SMALL_PRODUCT // max(layer.size for layer in self.layers)
        blocks = np.array_split(self.scaled(inputs.rows), len(inputs.rows) // rows + 1)
        return np.concatenate([self.activations(block)[-1] for block in blocks]).astype(np.float64)


Networks = Mapping[str, list[Network]]  # by what they score; those of one name are averaged


@cache
def shipped() -> Networks:
    return read_networks(WEIGHTS)


def read_networks(path: Path) -> Networks:
    """Each array is stored as its shape and its half-precision bytes, which load far sooner than digits."""

    def array(shape: list[int], text: str) -> np.ndarray:
        return np.frombuffer(b64decode(text), "<f2").reshape(shape).astype(np.float32)

    def network(stored: dict[str, Any]) -> Network:
        low, high, *layers = starmap(array, stored["arrays"])
        return Network(tuple(stored["inputs"]), low, high, layers)

    return {name: list(map(network, each)) for name, each in json.loads(path.read_text())["networks"].items()}


def mean_output(networks: list[Network], inputs: Inputs) -> np.ndarray:
    return np.mean([each(inputs) for each in networks], axis=0)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def log_odds(probability: float, least: float = 1e-12) -> float:
    return float(np.log((probability + least) / (max(1 - probability, 0) + least)))
