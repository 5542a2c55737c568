"""Shortens the first run: while it compiles the search, this process compiles the kernels that follow."""

from collections.abc import Mapping, Sequence

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Fit, Sweep
from whichk.kmeans.frame import Frame
from whichk.kmeans.lloyd_pass import FEW_ROWS
from whichk.kmeans.polish import Effort, polish
from whichk.rows.base import Rows
from whichk.rows.sources import as_rows
from whichk.select import rule


class _NoSearch:
    def fit(self, rows: Rows, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        X = rows.take(slice(None), run).X
        return polish(rows, {k: X[:k] for k in ks}, Frame.around(X, np.float32), run, Effort(1))


def _sweep(n_rows: int) -> Sweep:
    X = np.random.default_rng(0).normal(size=(n_rows, 2))
    return Sweep.fit(as_rows(X), range(1, 6), _NoSearch(), Run())


if __name__ == "__main__":
    rule.read(_sweep(100), geometry="auto")
    _sweep(FEW_ROWS + 1)  # in the time that is left, the pass that larger inputs take
