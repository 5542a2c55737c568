"""The default clusterer: search on a summary of the rows, then polish on all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Fit
from whichk.kmeans.frame import Frame
from whichk.kmeans.nearest import nearest
from whichk.kmeans.polish import Effort, polish
from whichk.kmeans.projection.sparse import project_sparse
from whichk.kmeans.sampling import POOL_ROWS, draw, drawn_index
from whichk.kmeans.search import Found, SearchRows, search
from whichk.rows.base import ArrayRows, Rows, dense

_MOST_CLUMPS = 48_000
_GROUP_ROWS = 1024
_COARSEST = 16  # times the least inertia; a coarser fit's groups would cost the pass its precision


class Walk:
    def fit(self, rows: Rows, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        searched, found = (_search_sparse if rows.sparse else _search_dense)(rows, ks, run)
        centers, effort = found.centers, _effort(rows, found.direct)
        if found.subspace is not None:
            centers, effort = (
                found.subspace.lift(rows, centers, run),
                replace(effort, passes=effort.passes - 1),
            )
        fits = polish(rows, centers, found.frame, run, effort, _anchor_k(rows, ks, found.inertia))
        before = known[max(known)] if known else fits[ks[0]]
        for k in ks:
            if fits[k].inertia > before.inertia:
                fits[k] = _grown(
                    before, k, rows, searched, found.frame, run, min(effort.passes, 3) + found.direct
                )
            before = fits[k]
        return fits


def _search_dense(rows: Rows, ks: Sequence[int], run: Run) -> tuple[SearchRows, Found]:
    searched = _search_rows(rows, ks[-1], run)
    searched = replace(searched, whole=len(searched.X) == rows.n_rows and not rows.streamed)
    return searched, search(searched, ks, run)


def _search_sparse(rows: Rows, ks: Sequence[int], run: Run) -> tuple[SearchRows, Found]:
    projection = project_sparse(rows, run, ks[-1])
    _, found = _search_dense(ArrayRows(projection.places, projection.drawn.weights), ks, run)
    centers = projection.lift(found.centers, found.frame, run)
    return SearchRows(projection.drawn.X, projection.drawn.weights), replace(
        found, centers=centers, direct=False
    )


def _search_rows(rows: Rows, k_max: int, run: Run) -> SearchRows:
    """All rows if they are few, or else a large sample to be condensed around a small one."""
    clumps = min(max(3500, 100 * k_max, min(rows.n_rows // 4, max(6000, 150 * k_max))), _MOST_CLUMPS)
    if rows.n_rows <= 1.75 * clumps:
        everything = draw(rows, rows.n_rows, run)
        return SearchRows(everything.X, everything.weights)
    seeds = drawn_index(rows, clumps, run)
    pool = draw(rows, POOL_ROWS * (1 if 4 * clumps <= POOL_ROWS else 4), run)
    return SearchRows(pool.X, pool.weights, np.searchsorted(pool.index, seeds))


def _effort(rows: Rows, direct: bool) -> Effort:
    """More passes the less they cost. The smallest data goes on until each centre is exactly its mean."""
    if rows.sparse:  # clusters explain little of such rows' inertia, so a small share of it still matters
        return Effort(20, 1e-18) if rows.n_rows <= 1000 else Effort(8 if rows.n_rows <= 20_000 else 3, 1e-5)
    values = rows.n_rows * (rows.n_features + 8)
    if rows.n_rows <= 1000 and values <= 2**16:
        return Effort(passes=20, tolerance=1e-18)
    if direct:
        return Effort(passes=1)
    return Effort(passes=5 if values <= 2**19 else 3 if values <= 2**22 else 2)


def _anchor_k(rows: Rows, ks: Sequence[int], inertia: np.ndarray) -> int:
    """The fit around whose centres a pass groups the rows. Small groups do not pay."""
    if rows.sparse or len(inertia) <= ks[-1]:  # perfect fits have no search
        return ks[-1]
    close = [k for k in ks if inertia[k] <= _COARSEST * inertia[ks[-1]]] or ks[-1:]
    return max(k for k in close if k == close[0] or k * _GROUP_ROWS <= rows.n_rows)


def _grown(before: Fit, k: int, rows: Rows, searched: SearchRows, frame: Frame, run: Run, passes: int) -> Fit:
    """A fit that cannot be worse than the one before it: the same, with its costliest rows as new centres."""
    X = searched.X[searched.few]
    costs = nearest(X, before.centers, run.n_jobs)[1] * searched.weights[searched.few]
    extra = dense(X[np.resize(np.argsort(-costs), k - len(before.centers))])
    fit = polish(rows, {k: np.concatenate([before.centers, extra])}, frame, run, Effort(passes))[k]
    return replace(fit, inertia=min(fit.inertia, before.inertia))  # any excess is rounding
