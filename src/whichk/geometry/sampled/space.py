"""The map from encoded rows to the few columns in which a geometry works."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.kmeans.projection import leading_directions
from whichk.rows.base import is_sparse
from whichk.stored import read_array, read_indices, require

WIDE = 64  # rows of more columns are reduced
_DIRECTIONS = 48
_SPARE = 12  # directions that are found and dropped, which makes the others accurate sooner
_MOST_SPARSE_COLUMNS = 8000
_SMOOTHING = 10  # neighbours


@dataclass(frozen=True, eq=False)
class Space:
    """A row's place is `(row[columns] - origin) @ directions`, at unit length if `unit`, `@ stretch`."""

    origin: np.ndarray
    directions: np.ndarray
    columns: np.ndarray | None = None  # None stands for all
    unit: bool = False
    stretch: np.ndarray | None = None

    @classmethod
    def of(cls, rows: Any, random: np.random.Generator) -> "Space":
        """Narrow rows are only centred and scaled. Wide ones are reduced to their leading directions."""
        if rows.shape[1] <= WIDE:
            centred = rows - (origin := rows.mean(axis=0))
            size = np.sqrt(np.einsum("ij,ij->", centred, centred) / len(rows)) or 1.0
            return cls(origin, np.eye(rows.shape[1]) / size)
        lengths = np.sqrt(np.asarray(rows.power(2).sum(axis=1) if is_sparse(rows) else (rows**2).sum(axis=1)))
        unit = bool(lengths.any() and np.abs(lengths[lengths > 0] - 1).mean() < 0.02)
        columns = _common_columns(rows) if is_sparse(rows) else None
        rows = rows if columns is None else rows[:, columns]
        origin = np.zeros(rows.shape[1]) if unit else np.asarray(rows.mean(axis=0)).ravel()
        if unit and is_sparse(rows):
            # Few words are shared within a topic, but most of them within a row's neighbourhood.
            directions, sizes = _singular(_smoothed(rows), random)
            return cls(origin, directions * np.sqrt(sizes / sizes[0]), columns, unit)
        directions, sizes = _singular(rows if is_sparse(rows) else rows - origin, random)
        scale = np.sqrt(rows.shape[0]) / (np.linalg.norm(sizes) or 1)
        return cls(origin, directions * scale, columns, unit)

    @property
    def width(self) -> int:
        return self.directions.shape[1]

    @property
    def reduces(self) -> bool:
        return self.columns is not None or self.width < len(self.origin)

    @property
    def matrix(self) -> np.ndarray:
        """From offsets to places, in a space that does not reduce."""
        return self.directions if self.stretch is None else self.directions @ self.stretch

    def places(self, rows: Any) -> np.ndarray:
        """Of dense or sparse rows without gaps."""
        rows = rows if self.columns is None else rows[:, self.columns]
        if is_sparse(rows):
            places = np.asarray(rows @ self.directions) - self.origin @ self.directions
        else:
            places = (rows - self.origin) @ self.directions
        places = unit_length(places) if self.unit else places
        return places if self.stretch is None else places @ self.stretch

    def rows(self, places: np.ndarray) -> np.ndarray:
        """The rows that have these places, in a space that does not reduce."""
        return places @ np.linalg.pinv(self.matrix) + self.origin

    @classmethod
    def from_dict(cls, data: Any, n_features: int) -> "Space":
        require(isinstance(data, dict), "space")
        whole = data.get("columns", ...) is None
        columns = None if whole else read_indices(data, "columns", None, n_features)
        origin = read_array(data, "origin", n_features if columns is None else len(columns))
        directions = read_array(data, "directions", len(origin), None)
        width = directions.shape[1]
        require(isinstance(data.get("unit"), bool), "unit")
        stretch = None if data.get("stretch", ...) is None else read_array(data, "stretch", width, width)
        return cls(origin, directions, columns, data["unit"], stretch)


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-300)


def _common_columns(rows: Any) -> np.ndarray:
    """The sparse columns that most rows use. One that a single row uses would give that row away."""
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    kept = np.clip(np.count_nonzero(counts > 1), 1, _MOST_SPARSE_COLUMNS)
    return np.sort(np.argsort(-counts, kind="stable")[:kept])


def _smoothed(rows: Any) -> Any:
    """Each sparse row as the sum of its nearest neighbours, and of those that it is nearest to."""
    from scipy import sparse

    n_rows, count = rows.shape[0], min(_SMOOTHING, rows.shape[0] - 1)
    nearest, shares_words = np.empty((n_rows, count), np.intp), np.empty((n_rows, count))
    for start in range(0, n_rows, 256):
        alike = (rows[start : start + 256] @ rows.T).toarray()
        np.fill_diagonal(alike[:, start:], -np.inf)
        nearest[start : start + 256] = best = np.argpartition(-alike, count - 1, axis=1)[:, :count]
        shares_words[start : start + 256] = np.take_along_axis(alike, best, axis=1) > 0
    starts = np.arange(n_rows + 1) * count
    graph = sparse.csr_array((shares_words.ravel(), nearest.ravel(), starts), (n_rows, n_rows))
    sums = (graph + graph.T + 1e-3 * sparse.eye_array(n_rows)) @ rows
    return sparse.diags_array(1 / (np.sqrt(np.asarray(sums.power(2).sum(axis=1)).ravel()) + 1e-300)) @ sums


def _singular(rows: Any, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The leading right singular vectors, as columns, and their singular values."""
    basis = leading_directions(rows, np.ones(rows.shape[0]), _DIRECTIONS + _SPARE, random, rounds=3)
    places = rows @ basis
    squares, turn = np.linalg.eigh(places.T @ places)
    return basis @ turn[:, ::-1][:, :_DIRECTIONS], np.sqrt(squares[::-1][:_DIRECTIONS].clip(0))
