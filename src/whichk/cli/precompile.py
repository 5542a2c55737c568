"""Shortens the first run: while it compiles the search, this process compiles the kernels that follow."""

from collections.abc import Mapping, Sequence

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Fit, Sweep
from whichk.kmeans.frame import Frame
from whichk.kmeans.polish import Effort, polish
from whichk.rows.base import Rows
from whichk.rows.sources import as_rows
from whichk.rules import auto

_X = np.random.default_rng(0).normal(size=(100, 2))


class _NoSearch:
    def fit(self, rows: Rows, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        return polish(rows, {k: _X[:k] for k in ks}, Frame.around(_X, np.float32), run, Effort(1))


if __name__ == "__main__":
    auto.read(Sweep.fit(as_rows(_X), range(1, 6), _NoSearch(), Run()), geometry="auto")
