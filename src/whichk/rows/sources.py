"""Picks the kind of `Rows` that suits the data."""

from typing import Any

from whichk.compute.threads import Run
from whichk.rows.base import ArrayRows, Rows, is_sparse, is_streamed
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.streamed import Matrix, StreamedRows

_MOST_LOADED = 2**27  # values


def as_rows(data: Any, weights: Any = None) -> Rows:
    if isinstance(data, Rows):
        return data
    if is_sparse(data):
        from whichk.rows.sparse import SparseRows

        return SparseRows(data, weights)
    if is_streamed(data):
        return Matrix.of(data).rows(weights)
    return ArrayRows(data, weights)


def chunks_of(rows: Rows, run: Run) -> Parts:
    """The rows as parts, each a `Chunk`. Rows in memory are one part."""
    if isinstance(rows, StreamedRows):
        return rows.chunks
    return HeldParts([rows.take(slice(None), run)], [rows.n_rows])


def in_memory(rows: Rows, run: Run, option: str) -> ArrayRows:
    """All rows as one dense array, for an option that cannot do without."""
    if isinstance(rows, ArrayRows):
        return rows
    if rows.sparse:
        raise ValueError(
            f"{option} needs dense rows. Leave it out, or first reduce the matrix, as TruncatedSVD does."
        )
    if rows.n_rows * rows.n_features > _MOST_LOADED:
        raise ValueError(
            f"{option} needs all rows in memory. It loads at most {_MOST_LOADED:,} values, and these are "
            f"{rows.n_rows:,} × {rows.n_features:,}. Leave it out, or pass an array or a sample."
        )
    everything = rows.take(slice(None), run)
    return ArrayRows(everything.X, everything.weights)
