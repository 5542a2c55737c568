"""A column that is never clustered, and by which the segments are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.prepare.described import Described
from whichk.prepare.encoding.questions import level_codes
from whichk.prepare.plan import ColumnPlan
from whichk.prepare.roles.table import CATEGORIES
from whichk.prepare.values import Values
from whichk.rows.base import is_sparse

_NEARLY = 0.9  # of the most that any count explains, from which a smaller one will do
_BY_CHANCE = 4  # standard errors


@dataclass(frozen=True, eq=False)
class Half:
    rows: Any  # encoded
    values: np.ndarray  # one column for a measure, or one of 0 and 1 for each level
    weights: np.ndarray

    def explained(self, labels: np.ndarray) -> float:
        """The share of the variation that lies between the clusters, less what chance would put there."""
        known = labels >= 0
        labels, values, weights = labels[known], self.values[known], self.weights[known]
        totals = np.bincount(labels, weights)
        n_rows, k = len(labels), np.count_nonzero(totals)
        if n_rows <= k:
            return 0.0
        offsets = values - np.average(values, axis=0, weights=weights)
        sums = np.array([np.bincount(labels, weights * column) for column in offsets.T])
        between, whole = (sums**2 / np.where(totals > 0, totals, 1)).sum(), (weights @ offsets**2).sum()
        return float(np.clip(1 - (1 - between / whole) * (n_rows - 1) / (n_rows - k), 0, 1)) if whole else 0.0


@dataclass(frozen=True, eq=False)
class Outcome:
    """Half of the rows may pick the count, so that the other half can judge it fairly."""

    title: str
    picking: Half
    judging: Half

    @classmethod
    def of(cls, record: ColumnPlan, part: Values, described: Described, run: Run) -> "Outcome":
        """From some encoded rows."""
        name = record.column
        weights = np.ones(len(part)) if part.weights is None else part.weights
        values = part.others[name][:, None].astype(np.float64)
        if record.role in CATEGORIES:
            question = next(each for each in described.questions if name in each.columns)
            codes = level_codes(question, np.array([part.others[each] for each in question.columns]))
            codes = codes[[question.columns.index(name)]] if question.form == "boxes" else codes
            levels = np.hstack([own[:, None] == np.arange(own.max() + 1) for own in codes])
            values = np.where(codes.min(axis=0)[:, None] < 0, np.nan, levels)
        # The halves are drawn by the rows' values, so that their order has no say.
        sums = part.encoded.sum(axis=1) if is_sparse(part.encoded) else np.nansum(part.encoded, axis=1)
        order = np.lexsort((values @ np.arange(1, values.shape[1] + 1), np.ravel(sums).astype(np.float32)))
        usable = order[~np.isnan(values[order, 0]) & (weights[order] > 0)]
        halves = np.array_split(run.random(31).permutation(usable), 2)
        picking, judging = (Half(part.encoded[own], values[own], weights[own]) for own in halves)
        return cls(described.title(name), picking, judging)

    def best(self, labels: dict[int, np.ndarray]) -> int | None:
        """From the labels of the picking rows at each k, the smallest that explains nearly as much as any.

        None where no k explains more than chance might.
        """
        shares = {k: self.picking.explained(own) for k, own in labels.items()}
        n_rows = len(self.picking.weights)
        real = {k: share for k, share in shares.items() if share * n_rows > _BY_CHANCE * np.sqrt(2 * (k - 1))}
        return min((k for k, share in real.items() if share >= _NEARLY * max(real.values())), default=None)
