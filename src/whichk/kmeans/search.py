"""Finds good centres for each k, after choosing the precision, the projection and the clumps to search on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.condense import condense
from whichk.kmeans.frame import Frame, single_precision_suffices
from whichk.kmeans.projection.dense import Subspace
from whichk.kmeans.split_merge import BEYOND, split_and_merge

_LEAST_DIRECTIONS = 32
_WIDE = 3  # rows are projected when that leaves at most a third of their columns


@dataclass(frozen=True)
class SearchRows:
    """The rows to search on. With `seeds`, they are first condensed into clumps around those rows."""

    X: np.ndarray
    weights: np.ndarray
    seeds: np.ndarray | None = None
    whole: bool = False  # these are all the rows of a source in memory, in order

    @property
    def few(self) -> np.ndarray | slice:
        return slice(None) if self.seeds is None else self.seeds


@dataclass(frozen=True)
class Found:
    centers: dict[int, np.ndarray]
    inertia: np.ndarray  # by k, in the search's own units
    frame: Frame
    direct: bool  # the search saw the rows themselves, in all their columns
    subspace: Subspace | None = None  # if there is one, the centres are places in it


def search(searched: SearchRows, ks: Sequence[int], run: Run) -> Found:
    """Search in float32, and again in float64 if that proves too coarse for these rows."""
    few = searched.X[searched.few]
    found = _search_in(Frame.around(few, np.float32), searched, few, ks, run)
    if single_precision_suffices(found.inertia[1], found.inertia[ks[-1]]):
        return found

    # A perfect fit has nothing to do with precision, and needs no search.
    distinct = _distinct_rows(searched.X, ks[-1])
    perfect = (
        {}
        if distinct is None
        else {k: np.resize(distinct, (k, few.shape[1])) for k in ks if k >= len(distinct)}
    )
    imperfect = ks[: len(ks) - len(perfect)]
    if imperfect and not single_precision_suffices(found.inertia[1], found.inertia[imperfect[-1]]):
        found = _search_in(Frame.around(few, np.float64), searched, few, imperfect, run)
    subspace = found.subspace
    centers = {k: subspace.rows_at(each) if subspace else each for k, each in found.centers.items()}
    return replace(found, centers=centers | perfect, subspace=None)


def _distinct_rows(X: np.ndarray, most: int) -> np.ndarray | None:
    """The distinct rows, if there are at most `most`."""
    if any(len(np.unique(column)) > most for column in X.T[:4]):
        return None
    rows = np.ascontiguousarray(X + 0.0)  # adding zero turns -0.0 into 0.0
    _, first = np.unique(rows.view((np.void, rows[0].nbytes)), return_index=True)
    return X[first].astype(np.float64) if len(first) <= most else None


def _search_in(frame: Frame, searched: SearchRows, few: np.ndarray, ks: Sequence[int], run: Run) -> Found:
    X, weights = searched.X, searched.weights
    # k centres span fewer than k directions, and a few rows span no more than their number.
    width = len(X) if len(X) <= 4 * _LEAST_DIRECTIONS else max(_LEAST_DIRECTIONS, ks[-1] + BEYOND)
    subspace, inner = None, frame
    if frame.dtype == np.float32 and X.shape[1] >= _WIDE * max(width, _LEAST_DIRECTIONS):
        subspace = Subspace.of(few, weights[searched.few], frame, width, run)
        X, inner = subspace.all_places(X, run), subspace.inner
        subspace = replace(subspace, known=X if searched.whole else None)
    if searched.seeds is not None:
        X, weights = condense(X, weights, searched.seeds, inner, run)
    # Rounding breaks ties between distances, so the columns go in an order that their values set.
    order = np.argsort(np.einsum("i,ij->j", np.sqrt(np.arange(1, len(X) + 1)), X), kind="stable")
    ordered, back = replace(inner, origin=inner.origin[order]), np.argsort(order)
    records = split_and_merge(X.take(order, axis=1), weights, ordered, ks, run)
    centers = {k: inner.leave(records.centers(k).take(back, axis=1)) for k in ks}
    return Found(centers, records.inertia, frame, subspace is None and searched.seeds is None, subspace)
