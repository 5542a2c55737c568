"""One part of the input as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whichk.io.memory import as_matrix
from whichk.rows.base import LARGEST_VALUE, Chunk, is_sparse, stacked


@dataclass(frozen=True)
class Values:
    features: Any  # dense or sparse, in the input's units, with NaN in the gaps
    weights: np.ndarray | None
    start: int
    others: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # the categories and left-out numbers that a profile shows
    picked: np.ndarray | None = None  # the rows' numbers in the input, unless they run on from `start`
    encoded: Any = None  # the features after the encoder, once there is one

    @classmethod
    def of_array(cls, array: Any, weights: np.ndarray | None, start: int) -> "Values":
        return cls(
            array.reshape((array.shape[0], -1)).tocsr() if is_sparse(array) else as_matrix(array),
            weights,
            start,
        )

    @classmethod
    def of_chunk(cls, chunk: Chunk) -> "Values":
        return cls.of_array(chunk.X, chunk.weights, chunk.start)

    @classmethod
    def of_numbers(
        cls,
        numbers: np.ndarray,
        weights: np.ndarray | None,
        start: int,
        *,
        features: list[int],
        weight_column: int | None,
        others: Mapping[str, tuple[int, list[float] | None]],
        misfits: bool,
    ) -> "Values":
        """Pick columns by their places; `others` also have their codes for no answer.

        `misfits` says that some cells are no usable number.
        """
        numbers = np.where(np.abs(numbers) > LARGEST_VALUE, np.nan, numbers) if misfits else numbers
        first = features[0]
        together = features == list(range(first, first + len(features)))
        values = numbers[:, first : first + len(features)] if together else numbers.T[features].T
        weights = weights if weight_column is None else numbers[:, weight_column]
        shown = {
            name: np.where(np.isin(numbers[:, i], codes), np.nan, numbers[:, i]) if codes else numbers[:, i]
            for name, (i, codes) in others.items()
        }
        return cls(values, weights, start, shown)

    def __len__(self) -> int:
        return self.features.shape[0]

    @property
    def positions(self) -> np.ndarray:
        return self.start + np.arange(len(self)) if self.picked is None else self.picked

    def take(self, rows: np.ndarray) -> "Values":
        """Some of the rows, not yet encoded."""
        weights = None if self.weights is None else self.weights[rows]
        others = {name: column[rows] for name, column in self.others.items()}
        picked = self.start + rows if self.picked is None else self.picked[rows]
        return Values(self.features[rows], weights, 0, others, picked)


def joined(parts: Sequence[Values]) -> Values:
    if len(parts) == 1:
        return parts[0]
    weights = [part.weights for part in parts if part.weights is not None]
    return Values(
        stacked([part.features for part in parts]),
        np.concatenate(weights) if weights else None,
        0,
        {name: np.concatenate([part.others[name] for part in parts]) for name in parts[0].others},
        np.concatenate([part.positions for part in parts]),
    )
