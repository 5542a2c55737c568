"""Any clusterer in scikit-learn's style, fitted afresh at each k."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, NearestCenter
from whichk.kmeans.fits import Fit
from whichk.kmeans.nearest import nearest
from whichk.prepare.dataset import Dataset
from whichk.prepare.gaps import nearest_on_present
from whichk.rows.base import Chunk, check_finite, dense
from whichk.rows.parts import Parts
from whichk.rows.sources import as_rows, in_memory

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
            fits[k] = self._fit_one(rows.X, rows.weights, int(k), run)
        return fits

    def _fit_one(self, X: np.ndarray, weights: np.ndarray | None, k: int, run: Run) -> Fit:
        # One cluster needs no fit, and some estimators refuse to try.
        model = self._clone(k, run.seed) if k > 1 else None
        labels = np.zeros(len(X), dtype=np.intp) if model is None else _fit_labels(model, X, weights)
        weights = np.ones(len(X)) if weights is None else weights
        counted = slice(None) if weights.all() else weights > 0
        if labels.min() < 0 or labels.max() >= k:
            raise ValueError(f"For k = {k}, the estimator gave labels {labels.min()} to {labels.max()}.")
        centers, sizes = cluster_means(X, labels, weights, k)
        inertia = sum(float(weights @ (X[:, j] - centers[labels, j]) ** 2) for j in range(X.shape[1]))
        order = np.argsort(-sizes, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        ours, predict = ranks[labels], None
        if model is not None:
            predict = (
                _Renumbered.of(model, X[counted], labels[counted], ranks)
                if hasattr(model, "predict")
                else _NearestRow.of(model, X, counted, ours, run)
            )
            if not weights.all():
                ours[weights == 0] = predict(X[weights == 0])
        return Fit(centers[order], sizes[order], inertia, "estimator", labels=ours, predict=predict)

    def _clone(self, k: int, seed: int) -> Any:
        from sklearn.base import clone

        model = clone(self.estimator)
        unset = [name for name, value in model.get_params().items() if value is None]
        model.set_params(**{self._count: k}, **{n: seed % 2**32 for n in unset if n.endswith("random_state")})
        return model


class EstimatorAssigner(Assigner):
    """New rows go by the estimator's own `predict`, or by the nearest fitted row if it has none."""

    def __init__(self, fit: Fit) -> None:
        self.centers, self.fitted_labels, self._predict = fit.centers, fit.labels, fit.predict

    def label(self, dataset: Dataset) -> Parts:
        """Strays and rows with gaps go by nearness, as a model's `predict` is erratic far from its rows."""
        near = self if isinstance(self._predict, _NearestRow) else NearestCenter(self.centers)
        return dataset.labelled(near.assign, self.fitted_labels)

    def assign_complete(self, rows: Any, n_jobs: int | None) -> np.ndarray:
        return nearest(rows, self.centers, n_jobs)[0] if self._predict is None else self._predict(rows)

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self._predict, _NearestRow):
            return self._predict.on_present(rows)
        return super().assign_partial(rows)


@dataclass(frozen=True, eq=False)
class _NearestRow:
    """Gives a row the label of the nearest fitted row, in the columns and metric that the clusterer saw."""

    X: np.ndarray  # the sweep's own rows, which every k shares
    counted: np.ndarray | slice  # those that have any weight
    labels: np.ndarray
    transformers: list[Any]
    metric: Any
    n_jobs: int

    @classmethod
    def of(
        cls, model: Any, X: np.ndarray, counted: np.ndarray | slice, labels: np.ndarray, run: Run
    ) -> _NearestRow:
        # The clusterer is not kept: it may hold a distance for each pair of rows.
        *before, last = (step for _, step in _steps(model))
        transformers = [step for step in before if hasattr(step, "transform")]
        metric = getattr(last, "metric", None) or "euclidean"
        return cls(X, counted, labels[counted], transformers, metric, run.n_jobs)

    def __call__(self, X: Any) -> Any:
        from sklearn.neighbors import NearestNeighbors

        rows = as_rows(X)
        if rows.n_features != self.X.shape[1]:
            raise ValueError(f"The rows have {rows.n_features} columns, but the fit had {self.X.shape[1]}.")
        fitted = self._seen(self.X[self.counted])
        # Wide rows are compared by dot products, in which a large offset would cancel the digits that matter.
        origin = fitted.mean(axis=0) if self.metric in ("euclidean", "l2") else 0.0
        index = NearestNeighbors(n_neighbors=1, metric=self.metric).fit(fitted - origin)
        return rows.labels(partial(self._label, index, origin), Run.of(n_jobs=self.n_jobs), 1)

    def on_present(self, rows: np.ndarray) -> np.ndarray:
        """Labels for rows with gaps, by the values that each has."""
        return self.labels[nearest_on_present(rows, self.X[self.counted])]

    def _label(self, index: Any, origin: Any, chunk: Chunk) -> np.ndarray:
        check_finite(chunk)
        return self.labels[index.kneighbors(self._seen(chunk.X) - origin, return_distance=False)[:, 0]]

    def _seen(self, X: Any) -> np.ndarray:
        X = np.asarray(dense(X))
        for step in self.transformers:
            X = step.transform(X)
        return np.asarray(dense(X), np.float64)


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
        numbers = np.zeros(max(len(ranks), predicted.max() + 1), dtype=np.int32)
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
    """Fit the model and give its labels. Those of rows with no weight mean nothing."""
    from sklearn import get_config
    from sklearn.utils.validation import has_fit_parameter

    if weights is None:
        return _labels_after_fit(model, X)
    steps = _steps(model)
    takers = [path for path, step in steps if has_fit_parameter(step, "sample_weight")]
    if steps[-1][0] in takers:
        routed = get_config()["enable_metadata_routing"] and hasattr(model, "steps")
        names = _request_weights(model) if routed else {f"{path}sample_weight" for path in takers}
        return _labels_after_fit(model, X, **dict.fromkeys(names, weights))
    if (weights % 1).any() or weights.sum() * X.shape[1] > _MOST_REPEATED_CELLS:
        raise ValueError(
            f"{type(steps[-1][1]).__name__} takes no sample weights, so rows are repeated. That needs "
            f"whole weights that make at most {_MOST_REPEATED_CELLS:,} cells. Round them, or leave them out."
        )
    repeated = np.repeat(np.arange(len(X)), weights.astype(np.intp))
    labels = np.zeros(len(X), dtype=np.intp)
    labels[repeated] = _labels_after_fit(model, X[repeated])
    return labels


def _request_weights(pipeline: Any) -> set[str]:
    """Have each step ask for weights unless the user has decided for it. Gives the names they ask by."""
    names = set()
    for step in pipeline.get_params().values():
        if not hasattr(step, "set_fit_request"):
            continue
        requests = getattr(step.get_metadata_routing(), "fit", None)
        request = requests.requests.get("sample_weight", False) if requests else False
        if request is None:
            step.set_fit_request(sample_weight=True)
        if request is not False:
            names.add(request if isinstance(request, str) else "sample_weight")
    return names


def _labels_after_fit(model: Any, X: np.ndarray, **weights: np.ndarray) -> np.ndarray:
    if hasattr(model, "fit_predict"):
        return np.asarray(model.fit_predict(X, **weights), dtype=np.intp)
    model.fit(X, **weights)
    return np.asarray(model.predict(X), dtype=np.intp)
