"""Sparse rows along their leading directions, and the way back to centres in all columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.memory import aligned
from whichk.compute.threads import Run
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.sparse import STRIP, multiply
from whichk.kmeans.nearest import nearest_in_frame
from whichk.kmeans.sampling import POOL_ROWS, Drawn, draw
from whichk.kmeans.sparse import compressed, sparse_means
from whichk.rows.base import Rows

_WIDTH = 32
_SPARE = 8  # directions beyond the largest k
_ROUNDS = 3


@dataclass(frozen=True)
class SparseProjection:
    """Sparse rows along their leading principal directions, where they are dense and few columns wide."""

    drawn: Drawn  # the sparse rows that the directions come from
    directions: np.ndarray  # orthonormal columns
    places: np.ndarray  # of those rows along them

    def lift(self, centers: Mapping[int, np.ndarray], frame: Frame, run: Run) -> dict[int, np.ndarray]:
        """The means, in all columns, of the clusters around centres found among the places."""

        def means(k: int) -> np.ndarray:
            labels, _ = nearest_in_frame(self.places, centers[k], frame)
            return sparse_means(self.drawn.X, self.drawn.weights, labels, k)

        return dict(zip(centers, run.map(means, list(centers)), strict=True))


def project_sparse(rows: Rows, run: Run, k_max: int = 1) -> SparseProjection:
    """Project a sample of sparse rows on enough directions to keep k_max centres apart."""
    width = _WIDTH * -(-(k_max + _SPARE) // _WIDTH)
    key = "projection", width, run.seed
    if key not in rows.pools:
        drawn = draw(rows, 4 * POOL_ROWS, run)
        X, dtype = drawn.X, _precision(drawn.X.data)
        if rows.n_features <= width:
            rows.pools[key] = SparseProjection(drawn, np.eye(rows.n_features), X.toarray())
        else:
            directions = _directions(X, drawn.weights, width, dtype, run)
            places = run.map(partial(_product, X), _strips(directions))
            rows.pools[key] = SparseProjection(drawn, directions, np.hstack(places))
    return rows.pools[key]


def _precision(values: np.ndarray) -> Any:
    """float32 halves the memory traffic, but would lose ordinary values beside a huge one."""
    sizes = np.abs(values[:: len(values) // 1000 + 1], dtype=np.float64)
    typical, peak = np.median(sizes) if len(sizes) else 0, max(values.max(initial=0), -values.min(initial=0))
    return np.float32 if 1e-9 < typical < 1e9 and peak < 1e3 * typical else np.float64


def _directions(X: Any, weights: np.ndarray, width: int, dtype: Any, run: Run) -> np.ndarray:
    """Subspace iteration, from random sums of rows."""
    shares = (weights / weights.sum()).astype(dtype)[:, None]

    def pulled(places: np.ndarray) -> np.ndarray:
        # Centring the rows would fill the matrix. Centring their places comes to the same.
        places = (places - np.einsum("ij,ik->k", shares, places)) * shares
        return _product(X, places, backwards=True)

    start = run.random(9).standard_normal((X.shape[0], width), dtype)
    directions = _orthonormal(np.hstack(run.map(pulled, _strips(start))))
    for _ in range(_ROUNDS):
        strips = run.map(lambda strip: pulled(_product(X, strip)), _strips(directions))
        directions = _orthonormal(np.hstack(strips))
    return directions


def _strips(matrix: np.ndarray) -> list[np.ndarray]:
    return np.hsplit(matrix, matrix.shape[1] // STRIP)


def _product(X: Any, strip: np.ndarray, backwards: bool = False) -> np.ndarray:
    by_row, by_column = (aligned((length, STRIP), strip.dtype) for length in X.shape)
    (by_row if backwards else by_column)[:] = strip
    multiply(compressed(X), by_column, by_row, backwards)
    return by_column if backwards else by_row


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Their small Gram matrix is several times quicker than QR, unless the columns are too alike."""
    columns /= np.abs(columns).max() or 1
    squares, turn = np.linalg.eigh(columns.T @ columns)
    if squares[0] <= 1e4 * np.finfo(columns.dtype).eps * squares[-1]:
        return np.linalg.qr(columns)[0]
    return columns @ (turn / np.sqrt(squares))[:, ::-1]
