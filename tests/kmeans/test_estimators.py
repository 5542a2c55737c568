import pickle

import dask.array
import numpy as np
import pytest
from kmedoids import KMedoids
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.datasets import make_circles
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


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_every_step_of_a_pipeline(routing):
    weights = np.random.default_rng(0).uniform(0.1, 1, 120) ** 4 * np.array([1, 0.01, 5])[TRUTH]

    def agrees(pipeline, scaler_weights):
        scaled = StandardScaler().fit(X, sample_weight=scaler_weights).transform(X)
        expected = KMeans(7, random_state=0).fit_predict(scaled, sample_weight=weights)
        labels = whichk.sweep(X, ks=[7], sample_weight=weights, estimator=pipeline).labels(7)
        return adjusted_rand_score(labels, expected) == 1

    with config_context(enable_metadata_routing=routing):
        last = KMeans(random_state=0)
        plain = make_pipeline(StandardScaler(), "passthrough", make_pipeline(last))
        assert agrees(plain, weights) and not agrees(plain, None)
        if routing:
            assert last.get_metadata_routing().fit.requests["sample_weight"] is None
            for request in (True, False, "alias"):
                scaler = StandardScaler().set_fit_request(sample_weight=request)
                assert agrees(make_pipeline(scaler, last), weights if request else None)


RINGS, RING = make_circles(300, factor=0.4, noise=0.03, random_state=0)
LINKED = AgglomerativeClustering(linkage="single")


def test_without_predict_a_new_row_goes_with_its_nearest_fitted_row():
    new = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    result = whichk.choose_k(RINGS, "silhouette", estimator=LINKED, k_max=3)
    rings = result.at(2)
    assert adjusted_rand_score(rings.labels, RING) == 1
    assert (rings.predict(RINGS) == rings.labels).all()
    expected = rings.labels[cdist(new, RINGS).argmin(axis=1)]
    assert (pickle.loads(pickle.dumps(rings.model)).predict(new) == expected).all()
    for form in (np.asarray, np.ndarray.tolist, csr_array, dask.array.from_array):
        assert (np.asarray(result.sweep.predict(form(new), 2)) == expected).all()
    outer = rings.labels[RING == 0][0]
    assert rings.predict([[0.95, np.nan], [np.nan, -0.95], [np.nan, np.nan]]).tolist() == [outer, outer, -1]
    for rows, message in (([[1, 2, 3]], "3 columns"), ([[1, np.inf]], "infinity")):
        with pytest.raises(ValueError, match=message):
            result.sweep.predict(rows, 2)


def test_nearness_is_as_the_clusterer_saw_it():
    squashed = RINGS * [1000, 1]
    sweep = whichk.sweep(squashed[:250], ks=[2], estimator=make_pipeline(StandardScaler(), LINKED))
    assert adjusted_rand_score(sweep.predict(squashed[250:], 2), RING[250:]) == 1
    by_angle = AgglomerativeClustering(metric="cosine", linkage="average")
    sweep = whichk.sweep([[9, 1], [8, 1], [7, 0], [0.1, 1], [0, 1]], ks=[2], estimator=by_angle)
    assert sweep.predict([[1, 0.1]], 2).tolist() == [0]
    far = np.tile(RINGS, 10) + 1e9
    sweep = whichk.sweep(far, ks=[2], estimator=LINKED)
    assert (sweep.predict(far, 2) == sweep.labels(2)).all()


def test_rows_that_were_not_fitted_are_labelled_as_new_rows():
    weights = np.arange(300) % 10 > 0
    sweep = whichk.sweep(RINGS, ks=[2], sample_weight=weights.astype(int), estimator=LINKED)
    assert adjusted_rand_score(sweep.labels(2), RING) == 1
    rows = np.vstack([RINGS, [[900, 0], [-900, 0]]])
    result = whichk.choose_k(rows, "silhouette", estimator=LINKED, k_max=3)
    assert len(result.strays) == 2 and adjusted_rand_score(result.at(2).labels, [*RING, 0, 0]) == 1


def test_medoids_of_repeated_rows():
    sweep = whichk.sweep(X, ks=[3], sample_weight=np.full(120, 3), estimator=CLUSTERERS[2])
    assert sweep.predict(X, 3).tolist() == TRUTH.tolist()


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
