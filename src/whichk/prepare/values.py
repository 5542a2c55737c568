"""One part of the input as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import as_matrix
from whichk.prepare.summary import sample_rows, summary_size
from whichk.rows.base import Chunk, is_sparse, stacked
from whichk.rows.parts import Parts
from whichk.rows.streamed import pick


@dataclass(frozen=True)
class Values:
    features: Any  # dense or sparse, in the input's units, with NaN in the gaps
    weights: np.ndarray | None
    start: int
    others: dict[str, np.ndarray] = field(default_factory=dict)  # the columns that only a profile needs
    picked: np.ndarray | None = None  # the rows' numbers in the input, unless they run on from `start`
    encoded: Any = None  # the features after the encoder, once there is one

    @classmethod
    def of_array(cls, array: Any, weights: np.ndarray | None, start: int) -> "Values":
        features = array.reshape((array.shape[0], -1)).tocsr() if is_sparse(array) else as_matrix(array)
        return cls(features, weights, start)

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
        others: Mapping[str, int],
    ) -> "Values":
        """Pick columns by their places."""
        first = min(features, default=0)
        together = features == list(range(first, first + len(features)))
        values = numbers[:, first : first + len(features)] if together else numbers.T[features].T
        weights = weights if weight_column is None else numbers[:, weight_column]
        return cls(values, weights, start, {name: numbers[:, place] for name, place in others.items()})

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

    def without(self, positions: np.ndarray) -> "Values":
        """All but the rows that have these numbers in the input."""
        return self.take(np.flatnonzero(~np.isin(self.positions, positions)))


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


def sample_of(parts: Parts, width: int, run: Run) -> Values:
    """Some rows of parts of `Values`, drawn evenly: fewer, the wider they are."""
    return drawn(parts, summary_size(width), run)


def drawn(parts: Parts, size: int, run: Run) -> Values:
    """At most so many rows of parts of `Values`, drawn evenly."""
    if parts.n_rows <= size and not parts.streamed:
        return parts.sources[0]
    return joined(pick(parts, sample_rows(parts.n_rows, size), Values.take, run))
