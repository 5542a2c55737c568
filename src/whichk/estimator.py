"""k-means that chooses its own k, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.validation import check_is_fitted, validate_data

from whichk.choose import choose_k
from whichk.compute.threads import Run
from whichk.kmeans.nearest import label_all, nearest
from whichk.rows.base import Chunk, as_weights
from whichk.rows.sources import as_rows
from whichk.rules.table import Method


class AutoKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Stands in for `KMeans` wherever the number of clusters is not known. Like it, it never rescales.

    Parameters
    ----------
    method, k_min, k_max, keep_strays, random_state, n_jobs
        As for `whichk.choose_k`.
    method_params : dict, optional
        The rule's own options.

    Attributes
    ----------
    n_clusters_ : int
        1 where the data has no clusters.
    cluster_centers_, labels_, inertia_
        As in `KMeans`.
    result_ : Result
        The whole answer.
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        k_min: int | None = None,
        k_max: int | None = None,
        keep_strays: bool = False,
        method_params: dict[str, Any] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k_min = k_min
        self.k_max = k_max
        self.keep_strays = keep_strays
        self.method_params = method_params
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose k for these rows, and keep the fit at it."""
        X = self._validated(X, reset=True)
        # To name the search is to ask for the fits of k-means on every column.
        options = {"search": "walk"} | self.get_params(deep=False)
        options |= options.pop("method_params") or {}
        weights = _weights(sample_weight, X)
        result = choose_k(X, sample_weight=weights, scale="none", geometry="round", **options)
        if result.k is None:
            raise ValueError(
                f"{result.method} chose no k. {' '.join(result.choice.notes)} Try method='auto'."
            )
        self.result_ = result
        self.n_clusters_ = self._n_features_out = result.k
        self.cluster_centers_ = result.centers
        self.labels_ = result.labels
        # As in KMeans, inertia counts every row, so the strays too.
        self.inertia_ = result.at(result.k).inertia
        if len(strays := result.strays):
            self.inertia_ += self._inertia(X[strays], None if weights is None else weights[strays])
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The nearest centre of each row."""
        rows = as_rows(self._validated(X, ensure_all_finite=False))  # labelling checks that as it goes
        return label_all(rows, self.cluster_centers_, Run.of(n_jobs=self.n_jobs))

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each centre."""
        X = self._validated(X)
        # cdist takes differences, so a large offset does not cancel the digits that matter.
        measure = cdist if isinstance(X, np.ndarray) else euclidean_distances

        def task(chunk: Chunk) -> np.ndarray:
            return measure(chunk.X, self.cluster_centers_).astype(X.dtype, copy=False)

        return np.concatenate(list(as_rows(X).map(task, Run.of(n_jobs=self.n_jobs), self.n_clusters_)))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The inertia of these rows, negated."""
        X = self._validated(X)
        return -self._inertia(X, _weights(sample_weight, X))

    def _inertia(self, X: Any, weights: np.ndarray | None) -> float:
        costs = nearest(X, self.cluster_centers_, self.n_jobs)[1]
        return float(costs.sum() if weights is None else costs @ weights)

    def _validated(self, X: Any, reset: bool = False, **checks: Any) -> Any:
        if not reset:
            check_is_fitted(self)
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32], **checks
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags


def _weights(sample_weight: Any, X: Any) -> np.ndarray | None:
    if np.isscalar(sample_weight):
        sample_weight = np.full(X.shape[0], sample_weight)
    return None if sample_weight is None else as_weights(sample_weight, X.shape[0])
