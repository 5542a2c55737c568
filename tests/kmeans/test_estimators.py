import numpy as np
import pytest
from kmedoids import KMedoids
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import whichk
from whichk.rules.reading import apply

TRUTH = np.repeat([2, 0, 1], [20, 60, 40])
X = np.array([[0, 0], [9, 0], [4, 9]])[TRUTH] + np.random.default_rng(0).normal(size=(120, 2))
CLUSTERERS = [
    GaussianMixture(),
    AgglomerativeClustering(),
    KMedoids(2, metric="euclidean"),
    SpectralClustering(gamma=0.1),
    make_pipeline(StandardScaler(), PCA(2), KMeans(n_init=3)),
]


@pytest.mark.parametrize("estimator", CLUSTERERS, ids=lambda each: type(each).__name__)
def test_any_clusterer(estimator):
    before = repr(estimator), set(vars(estimator))
    sweep = whichk.sweep(X, k_max=6, estimator=estimator)
    assert before == (repr(estimator), set(vars(estimator)))
    assert sweep.labels(3).tolist() == sweep.predict(X + 0.01, 3).tolist() == TRUTH.tolist()
    assert sweep.centers(3) == pytest.approx(np.array([X[j == TRUTH].mean(axis=0) for j in range(3)]))
    assert sweep.sizes(3).tolist() == [60, 40, 20]
    assert apply("silhouette", sweep).k == apply("prediction_strength", sweep.cut(4), splits=2).k == 3
    assert (whichk.sweep(X, ks=[6], estimator=estimator).labels(6) == sweep.labels(6)).all()


def test_inertia_is_about_the_means_of_the_estimators_own_labels():
    sweep = whichk.sweep(X, k_max=6, estimator=AgglomerativeClustering(linkage="average"))
    labels = AgglomerativeClustering(5, linkage="average").fit_predict(X)
    assert adjusted_rand_score(labels, sweep.labels(5)) == 1
    assert apply("calinski_harabasz", sweep).scores[5] == pytest.approx(calinski_harabasz_score(X, labels))


@pytest.mark.parametrize(
    "estimator", [CLUSTERERS[i] for i in (0, 1, 4)], ids=lambda each: type(each).__name__
)
def test_weights_are_passed_on_or_become_repeated_rows(estimator):
    weights = np.array([1, 0, 5])[TRUTH]
    sweep = whichk.sweep(X, ks=[2], sample_weight=weights, estimator=estimator)
    assert sweep.sizes(2).tolist() == [100, 60]
    assert (sweep.labels(2)[TRUTH == 2] == 0).all()


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_fewer_clusters_than_asked_for():
    sweep = whichk.sweep(np.repeat([0.1, 5], [7, 3]), k_max=3, estimator=KMeans())
    assert sweep.sizes(3).tolist() == [7, 3, 0] and sweep.inertia[1:].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"estimator": KMeans}, TypeError, r"such as KMeans\(\)"),
        ({"estimator": DBSCAN()}, TypeError, "no n_clusters"),
        ({"estimator": PCA()}, TypeError, "labels no rows"),
        ({"estimator": KMedoids(2)}, ValueError, "euclidean"),
        ({"estimator": GaussianMixture(), "sample_weight": np.full(120, 0.5)}, ValueError, "whole weights"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        whichk.sweep(X, k_max=3, **options)
