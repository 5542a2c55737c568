"""Any clusterer in scikit-learn's style, fitted afresh at each k."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, NearestCenter
from whichk.kmeans.fits import Fit
from whichk.kmeans.nearest import nearest
from whichk.prepare.dataset import Dataset
from whichk.rows.parts import Parts
from whichk.rows.sources import in_memory

_MOST_REPEATED_CELLS = 50_000_000


def cluster_means(
    X: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's weighted mean and total weight. An empty cluster sits on the first row."""
    sizes = np.bincount(labels, weights, k)
    # Summing offsets from a member keeps the mean of equal rows exact, however far they are from 0.
    members = np.zeros(len(sizes), dtype=np.intp)
    counted = np.flatnonzero(weights)
    members[labels[counted]] = counted
    anchors = X[members].astype(np.float64)
    sums = [np.bincount(labels, weights * (X[:, j] - anchors[labels, j]), k) for j in range(X.shape[1])]
    return anchors + np.transpose(sums) / np.where(sizes > 0, sizes, 1)[:, None], sizes


class Estimator:
    """A `Clusterer`. Its centres are the clusters' means, and its inertia is the spread about them."""

    def __init__(self, estimator: Any):
        from sklearn.base import clone

        if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise TypeError(
                f"estimator must be a scikit-learn style object, such as KMeans(), not {estimator!r}."
            )
        self.estimator = clone(estimator)
        path, last = _steps(self.estimator)[-1]
        name, parameters = type(last).__name__, last.get_params()
        counts = [each for each in ("n_clusters", "n_components") if each in parameters]
        if not counts:
            raise TypeError(
                f"{name} has no n_clusters or n_components, so it cannot be asked for k clusters."
            )
        if not (hasattr(last, "fit_predict") or hasattr(last, "predict")):
            raise TypeError(f"{name} labels no rows. The estimator, or a pipeline's last step, must cluster.")
        for option in ("metric", "affinity"):
            if str(parameters.get(option)).startswith("precomputed"):
                raise ValueError(
                    f"{name} expects distances, but it gets rows. Set its {option}, to 'euclidean' say."
                )
        self._count = path + counts[0]

    def fit(self, rows: Any, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        rows, fits = in_memory(rows, run, "An estimator"), {}
        for done, k in enumerate(ks):
            run.report("Fitting", done, len(ks))
            fits[k] = self._fit_one(rows.X, rows.weights, int(k), run.seed)
        return fits

    def _fit_one(self, X: np.ndarray, weights: np.ndarray | None, k: int, seed: int) -> Fit:
        # One cluster needs no fit, and some estimators refuse to try.
        model = self._clone(k, seed) if k > 1 else None
        labels = np.zeros(len(X), dtype=np.intp) if model is None else _fit_labels(model, X, weights)
        if labels.min() < 0 or labels.max() >= k:
            raise ValueError(f"For k = {k}, the estimator gave labels {labels.min()} to {labels.max()}.")
        weights = np.ones(len(X)) if weights is None else weights
        centers, sizes = cluster_means(X, labels, weights, k)
        inertia = sum(float(weights @ (X[:, j] - centers[labels, j]) ** 2) for j in range(X.shape[1]))
        order = np.argsort(-sizes, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        predict = _Renumbered.of(model, X, labels, ranks) if hasattr(model, "predict") else None
        return Fit(centers[order], sizes[order], inertia, "estimator", labels=ranks[labels], predict=predict)

    def _clone(self, k: int, seed: int) -> Any:
        from sklearn.base import clone

        model = clone(self.estimator)
        unseeded = [
            n for n, value in model.get_params().items() if n.endswith("random_state") and value is None
        ]
        model.set_params(**{self._count: k}, **dict.fromkeys(unseeded, seed % 2**32))
        return model


class EstimatorAssigner(Assigner):
    """New rows go by the estimator's own `predict`, or by the nearest centre if it has none."""

    def __init__(self, fit: Fit) -> None:
        self.centers, self.fitted_labels, self._predict = fit.centers, fit.labels, fit.predict

    def label(self, dataset: Dataset) -> Parts:
        """Strays and rows with gaps were not in the estimator's fit, so they go to the nearest centre."""
        return dataset.labelled(NearestCenter(self.centers).assign, self.fitted_labels)

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return nearest(rows, self.centers, n_jobs)[0] if self._predict is None else self._predict(rows)


@dataclass(frozen=True)
class _Renumbered:
    model: Any
    numbers: np.ndarray  # ours, by what the model predicts

    @classmethod
    def of(cls, model: Any, X: np.ndarray, labels: np.ndarray, ranks: np.ndarray) -> _Renumbered:
        predicted = model.predict(X)
        if predicted.max() < len(ranks) and np.mean(predicted == labels) > 0.9:
            return cls(model, ranks)
        # Some predict another name than the label: kmedoids gives the medoid's row.
        numbers = np.zeros(len(X), dtype=np.int32)
        numbers[predicted] = ranks[labels]
        return cls(model, numbers)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.numbers[self.model.predict(X)]


def _steps(model: Any, path: str = "") -> list[tuple[str, Any]]:
    """The estimator itself, or each step of a pipeline, with the prefix of its parameters."""
    if not hasattr(model, "steps"):
        return [(path, model)]
    return [each for name, step in model.steps for each in _steps(step, f"{path}{name}__")]


def _fit_labels(model: Any, X: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    from sklearn.utils.validation import has_fit_parameter

    if weights is None:
        return _labels_after_fit(model, X)
    steps = _steps(model)
    takers = [path for path, step in steps if has_fit_parameter(step, "sample_weight")]
    if steps[-1][0] in takers:
        return _labels_after_fit(model, X, **{f"{path}sample_weight": weights for path in takers})
    if (weights % 1).any() or weights.sum() * X.shape[1] > _MOST_REPEATED_CELLS:
        raise ValueError(
            f"{type(steps[-1][1]).__name__} takes no sample weights, so rows are repeated. That needs "
            f"whole weights that make at most {_MOST_REPEATED_CELLS:,} cells. Round them, or leave them out."
        )
    repeated = np.repeat(np.arange(len(X)), weights.astype(np.intp))
    labels = np.zeros(len(X), dtype=np.intp)
    labels[repeated] = _labels_after_fit(model, X[repeated])
    if not weights.all():
        labels[weights == 0] = nearest(X[weights == 0], cluster_means(X, labels, weights)[0])[0]
    return labels


def _labels_after_fit(model: Any, X: np.ndarray, **weights: np.ndarray) -> np.ndarray:
    if hasattr(model, "fit_predict"):
        return np.asarray(model.fit_predict(X, **weights), dtype=np.intp)
    model.fit(X, **weights)
    return np.asarray(model.predict(X), dtype=np.intp)
