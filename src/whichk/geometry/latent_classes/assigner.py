"""Labels from a latent class model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.geometry.base import Assigner
from whichk.geometry.latent_classes.mixture import normal_scores, normal_terms, softmax
from whichk.geometry.sql import Query, number, square, total
from whichk.stored import read_array, require

_BLOCK_CELLS = 1 << 16
_RARE = np.log(1e-3)  # at most this share of a class's own rows are as unlikely as an outlier


@dataclass(eq=False)
class LikeliestClass(Assigner):
    """A row's score for a class is its log-probability. Gaps count for nothing.

    An encoded row holds the measures, and then an indicator for each level of each category.
    """

    kind = "likeliest_class"
    centers: np.ndarray
    log_shares: np.ndarray
    log_profiles: np.ndarray  # classes x levels
    n_levels: np.ndarray  # of each category
    means: np.ndarray  # classes x measures
    variances: np.ndarray  # of each measure, within any class

    @one_blas_thread()
    def assign(self, rows: Any, n_jobs: int | None = None) -> np.ndarray:
        labels = np.empty(len(rows), np.int32)
        for at, measures, indicators in self._blocks(rows):
            answered = indicators @ np.ones(indicators.shape[1], np.float32) > 0
            scores = self._log_likelihoods(measures, indicators) + self.log_shares
            labels[at] = np.where(answered | ~np.isnan(measures).all(axis=1), scores.argmax(axis=1), -1)
        return labels

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return self.assign(rows)

    @one_blas_thread()
    def membership(
        self, rows: Any, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Strength is the posterior probability. An outlier is very unlikely even in its own class."""
        strength, outliers = np.zeros(len(rows)), np.zeros(len(rows), bool)
        together = np.eye(len(self.centers)) if groups is None else groups[:, None] == groups
        # Markov's inequality on likelihood ** -0.5 bounds the share of a class's rows that are as unlikely.
        starts = np.cumsum(self.n_levels) - self.n_levels
        roots = np.add.reduceat(np.exp(self.log_profiles / 2), starts, axis=1)
        allowances = np.repeat(np.log(roots), self.n_levels, axis=1)
        for at, measures, indicators in self._blocks(rows):
            own = np.arange(len(measures)), labels[at]
            likelihoods = self._log_likelihoods(measures, indicators)
            strength[at] = (softmax((likelihoods + self.log_shares).T).T @ together)[own].clip(max=1)
            allowed = (indicators @ allowances.T)[own] + np.log(2) / 2 * (~np.isnan(measures)).sum(axis=1)
            shared = np.nansum(np.square(measures, dtype=np.float64) / self.variances, axis=1) / 2
            outliers[at] = (likelihoods[own] - shared) / 2 + allowed < _RARE
        return strength * (labels >= 0), outliers & (labels >= 0)

    def add_costs(self, query: Query) -> list[int]:
        m, points = len(self.variances), query.points
        measures = [
            f"{square(x, points(means))} / {number(2 * variance)}"
            for x, means, variance in zip(query.columns[:m], self.means.T, self.variances, strict=True)
        ]
        levels = [
            f"coalesce({x}, 0) * {points(-logs)}"
            for x, logs in zip(query.columns[m:], self.log_profiles.T, strict=True)
        ]
        return query.end_in(total([points(-self.log_shares), *measures, *levels]), range(len(self.centers)))

    def to_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Assigner:
        centers = read_array(document, "centers", None, width)
        n_levels = read_array(document, "n_levels", None)
        require((n_levels >= 1).all() and not (n_levels % 1).any() and n_levels.sum() <= width, "n_levels")
        k, m = len(centers), width - int(n_levels.sum())
        log_profiles = read_array(document, "log_profiles", k, width - m)
        require(((log_profiles <= 0) & (log_profiles > -100)).all(), "log_profiles")
        means = read_array(document, "means", k, m) if m else np.empty((k, 0))
        variances = read_array(document, "variances", m) if m else np.empty(0)
        require((variances > 0).all(), "variances")
        log_shares = read_array(document, "log_shares", k)
        return cls(centers, log_shares, log_profiles, n_levels.astype(int), means, variances)

    def _blocks(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """The measures and indicators of a few rows at a time, which stay in cache."""
        m, size = len(self.variances), max(1, _BLOCK_CELLS // rows.shape[1])
        for start in range(0, len(rows), size):
            at = slice(start, start + size)
            yield at, rows[at, :m], (rows[at, m:] > 0).astype(np.float32)

    def _log_likelihoods(self, measures: np.ndarray, indicators: np.ndarray) -> np.ndarray:
        """Rows x classes, but for a term that is the same in every class."""
        totals = (indicators @ self.log_profiles.T.astype(np.float32)).astype(np.float64)
        if len(self.variances):
            totals += normal_scores(normal_terms(measures), self.means, self.variances).T
        return totals
