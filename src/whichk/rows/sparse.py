"""The rows of a SciPy sparse matrix."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from whichk.compute.threads import Run
from whichk.rows.base import LARGEST_VALUE, Chunk, Outcome, Rows, Task, as_weights, bad_value, check_numbers

_CHUNK_VALUES = 2**22


class SparseRows(Rows):
    sparse = True

    def __init__(self, X: Any, weights: Any = None) -> None:
        self.X = _canonical(X)
        super().__init__(self.X.shape, weights is not None)
        self.weights = None if weights is None else as_weights(weights, self.n_rows)
        count = self.X.nnz // _CHUNK_VALUES + 1
        cuts = np.searchsorted(self.X.indptr, np.arange(1, count) * (self.X.nnz // count))
        self.spans = [slice(*span) for span in pairwise(sorted({0, *cuts.tolist(), self.n_rows}))]

    def take(self, rows: np.ndarray | slice, run: Run) -> Chunk:
        everything = isinstance(rows, slice) and rows.indices(self.n_rows) == (0, self.n_rows, 1)
        return Chunk(
            self.X if everything else self.X[rows], None if self.weights is None else self.weights[rows]
        )

    def map(self, task: Task[Outcome], run: Run, n_centers: int) -> list[Outcome]:
        return run.map(lambda span: task(replace(self.take(span, run), start=span.start)), self.spans)


def _canonical(matrix: Any) -> Any:
    """Compressed rows of finite floats, each column once. The input's arrays are shared, never changed."""
    check_numbers(matrix)
    X = csr_array(matrix.reshape((-1, 1)) if matrix.ndim == 1 else matrix)
    X.check_format()  # kernels trust the indices
    if X.dtype not in (np.float32, np.float64):
        X = X.astype(np.float64)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if X.nnz and not (float(X.data.min()) > -LARGEST_VALUE and float(X.data.max()) < LARGEST_VALUE):
        at = np.argmin(np.abs(X.data) < np.float64(LARGEST_VALUE))
        raise bad_value(X.data[at], np.searchsorted(X.indptr, at, "right") - 1, X.indices[at])
    return X
