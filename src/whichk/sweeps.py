"""`whichk.sweep`: picks the clusterer, and fits it for every k."""

from collections.abc import Iterable
from typing import Any

from whichk.compute.threads import Progress, Run
from whichk.geometry.estimator import Estimator
from whichk.kmeans.fits import Clusterer, Sweep
from whichk.kmeans.ranges import resolve_ks
from whichk.kmeans.textbook import Stop, Textbook
from whichk.kmeans.walk import Walk
from whichk.rows.sources import as_rows


def sweep(
    X: Any,
    k_max: int = 20,
    *,
    k_min: int = 1,
    ks: Iterable[int] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    search: str = "walk",
    n_init: int | None = None,
    init: str | None = None,
    stop: Stop | None = None,
    estimator: Any = None,
    progress: Progress | None = None,
) -> Sweep:
    """Fit k-means for every k in a range. The numbers are never rescaled.

    Parameters
    ----------
    X : array, sparse matrix, memory map or Dask array
        One row for each item.
    k_max, k_min : int
        The range of k, both ends included.
    ks : list of int, optional
        Fit just these, in place of the range.
    sample_weight : array, optional
        One weight for each row.
    random_state : int, Generator or None
        The seed.
    n_jobs : int, optional
        The number of threads, by default one for each core. The result does not depend on it.
    search : {"walk", "independent"}
        "walk" goes along k by splits and merges, and its curve never rises. "independent" gives the
        textbook curve, with fresh starts for each k.
    n_init, init, stop : optional
        For the textbook curve: the number of starts (10), their seeding ("k-means++" or "random"), and
        the `Stop` that ends each.
    estimator : optional
        A clusterer in scikit-learn's style, to fit in place of k-means.
    progress : callable, optional
        Called now and then with a stage's name, the work done and the work in all.

    Returns
    -------
    Sweep
    """
    clusterer = _clusterer(search, n_init, init, stop, estimator)
    rows = as_rows(X, sample_weight)
    possible, notes = resolve_ks(k_min, k_max, ks, (rows.n_rows, rows.n_features))
    return Sweep.fit(rows, possible, clusterer, Run.of(random_state, n_jobs, progress), notes)


def _clusterer(
    search: str, n_init: int | None, init: str | None, stop: Stop | None, estimator: Any
) -> Clusterer:
    if search not in ("walk", "independent"):
        raise ValueError(f"search must be 'walk' or 'independent', not {search!r}.")
    if search == "independent":
        if estimator is not None:
            raise ValueError("search='independent' fits k-means, so it cannot be combined with an estimator.")
        return Textbook(
            10 if n_init is None else n_init, "k-means++" if init is None else init, stop or Stop()
        )
    if any(option is not None for option in (n_init, init, stop)):
        raise ValueError("n_init, init and stop belong to the textbook curve: add search='independent'.")
    return Walk() if estimator is None else Estimator(estimator)
