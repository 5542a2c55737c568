"""Answers to questions, in the form that latent class models are fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import frexp

import numpy as np

from whichk.geometry.latent_classes.kernels import Departures, score_rows, tally_rows
from whichk.geometry.ties import distinct


@dataclass(eq=False)
class Patterns:
    """Weighted rows, with an indicator for every level of every question. A gap sets none."""

    codes: np.ndarray  # rows x questions; -1 is a gap
    sizes: np.ndarray  # the levels of each question
    weights: np.ndarray
    factors: np.ndarray | None = None  # on each question's log-likelihood

    def select(self, questions: np.ndarray) -> Patterns:
        """The answers to some questions, with the rows that then agree joined into one."""
        codes = np.ascontiguousarray(self.codes[:, questions], dtype=np.int16)
        first, copy = distinct(codes.view(f"S{codes.itemsize * len(questions)}").ravel())
        factors = None if self.factors is None else self.factors[questions]
        return Patterns(codes[first], self.sizes[questions], np.bincount(copy, self.weights), factors)

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each question's levels begin, and then where the last one's end."""
        return np.append(0, np.cumsum(self.sizes))

    @property
    def starts(self) -> np.ndarray:
        return self.bounds[:-1]

    @cached_property
    def question(self) -> np.ndarray:
        """The question that each level belongs to."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def indicators(self) -> np.ndarray:
        level = np.arange(len(self.question)) - self.starts[self.question]
        return np.ascontiguousarray(self.codes[:, self.question] == level, dtype=np.float32)

    @cached_property
    def departures(self) -> Departures:
        return Departures.of(self.codes, self.sizes)

    @cached_property
    def counts(self) -> np.ndarray:
        """The weight of the rows that give each level."""
        return self.tally(self.weights[None])[0]

    @cached_property
    def overall(self) -> np.ndarray:
        """Each level's share of its question. None is 0, so that each has a logarithm."""
        return self.shares(self.counts + 0.01)

    @cached_property
    def unrelated(self) -> float:
        """The log-likelihood of a single class."""
        return float(self.counts @ self.weighted(np.log(self.overall)))

    @cached_property
    def parameters(self) -> int:
        """The free parameters of one class: its share, and all but one of each question's levels."""
        seen = np.add.reduceat(self.counts > 0, self.starts, dtype=int)
        return int(np.maximum(seen - 1, 0).sum()) + 1

    def by_question(self, values: np.ndarray) -> np.ndarray:
        """Each of the values, which run along the levels, replaced by the sum over its question."""
        return np.add.reduceat(values, self.starts, axis=-1).take(self.question, axis=-1)

    def shares(self, counts: np.ndarray) -> np.ndarray:
        return counts / self.by_question(counts)

    def weighted(self, points: np.ndarray) -> np.ndarray:
        """Points for each level, times the factor of its question."""
        return points if self.factors is None else points * self.factors[self.question]

    def score(self, points: np.ndarray) -> np.ndarray:
        """From points for each level (any x levels), the total of each row (any x rows)."""
        scores, rows = np.empty((len(points), len(self.codes)), np.float32), self.departures
        score_rows(tuple(rows), np.ascontiguousarray(points, np.float32), rows.tables(len(points)), scores)
        return scores

    def tally(self, weights: np.ndarray) -> np.ndarray:
        """From weights for each row (any x rows), the total of each level (any x levels)."""
        counts, rows = np.empty((len(weights), len(self.question))), self.departures
        bound = np.float32(2.0 ** frexp(np.abs(weights).sum(axis=1).max())[1])
        tally_rows(
            tuple(rows), np.ascontiguousarray(weights, np.float32), bound, rows.tables(len(weights)), counts
        )
        return counts
