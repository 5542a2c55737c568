"""What users are promised of stretched and connected clusters."""

import json
import pickle
from functools import cache

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import whichk
from whichk.describe.answers import by_rule_and_range
from whichk.describe.description import Description


def rings(n=900, seed=0):
    return datasets.make_circles(n, factor=0.5, noise=0.04, random_state=seed)


def cigars(n=900, seed=0):
    truth = np.arange(n) % 3
    X = np.random.default_rng(seed).normal(size=(n, 4)) * [12, 1, 1, 1] + 7 * truth[:, None] * np.eye(4)[1]
    return X @ np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0], truth


def blobs(n=900, seed=0):
    truth = np.arange(n) % 3
    return np.random.default_rng(seed).normal(size=(n, 3)) + 9 * np.eye(3)[truth], truth


def topics(n=600, seed=0):
    """Sparse rows of unit length, with a few words of a topic's own among many common ones."""
    random, truth = np.random.default_rng(seed), np.arange(n) % 4
    words = np.c_[
        random.integers(300, size=(n, 10)), 300 + 30 * truth[:, None] + random.integers(30, size=(n, 5))
    ]
    counts = sparse.csr_matrix((np.ones(words.size), (np.arange(n).repeat(15), words.ravel())), (n, 420))
    return normalize(counts), truth


DATA = {"connected": rings, "stretched": cigars, "round": blobs}
geometries = pytest.mark.parametrize("geometry", DATA)


@cache
def found(geometry):
    return whichk.choose_k(DATA[geometry]()[0])


@geometries
def test_the_plainest_geometry_that_fits_wins_and_says_why(geometry):
    result, truth = found(geometry), DATA[geometry]()[1]
    assert (result.geometry, result.k, result.verdict) == (geometry, truth.max() + 1, "clear")
    assert adjusted_rand_score(truth, result.labels) > 0.98
    assert (f"clusters are {geometry}" in result.explanation) == (geometry != "round")


@geometries
@pytest.mark.parametrize("k", [1, 2, 5, 21, 50, 400])
def test_any_k_has_its_means_in_order_of_size(geometry, k):
    X, clustering = DATA[geometry]()[0], found(geometry).at(k)
    sizes = np.bincount(clustering.labels, minlength=k)
    assert len(clustering.centers) == len(sizes) == k
    assert sizes.min() > 0 and (np.diff(sizes) <= 0).all()
    np.testing.assert_allclose(clustering.centers[0], X[clustering.labels == 0].mean(axis=0), atol=0.05)


@geometries
def test_a_saved_model_and_a_pickle_label_new_rows(geometry, tmp_path):
    result, (X, truth) = found(geometry), DATA[geometry](seed=1)
    result.save(tmp_path / "m.json")
    model = whichk.load(tmp_path / "m.json")
    assert adjusted_rand_score(truth, model.predict(X)) > 0.98
    for other in (
        result.predict(X),
        model.predict(sparse.csr_matrix(X)),
        pickle.loads(pickle.dumps(result)).predict(X),
    ):
        np.testing.assert_array_equal(other, model.predict(X))
    np.testing.assert_array_equal(model.assigner.limits, result.at(result.k).model.assigner.limits)


@pytest.mark.parametrize(
    ("geometry", "key", "value"),
    [
        ("connected", "owners", [0]),
        ("connected", "prototypes", [[1.0]]),
        ("connected", "space", None),
        ("connected", "limits", [-1, 1]),
        ("stretched", "whitenings", [[[1.0]]]),
        ("stretched", "penalties", [0, 0, None]),
        ("stretched", "space", {"columns": [9]}),
    ],
)
def test_a_damaged_model_is_refused(geometry, key, value, tmp_path):
    found(geometry).save(path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(ValueError, match="damaged"):
        whichk.load(path)


def test_no_prototype_is_a_row():
    assigner = found("connected").at(2).model.assigner
    assert cdist(assigner.space.rows(assigner.prototypes), rings()[0]).min() > 1e-6
    assert len(assigner.prototypes) <= 900 / 3


@geometries
def test_strength_and_outliers(geometry):
    X, truth = DATA[geometry]()
    between = {"connected": [0.75, 0], "stretched": X[truth < 2].mean(axis=0), "round": [4.5, 4.5, 0]}[
        geometry
    ]
    assigner = found(geometry).at(found(geometry).k).model.assigner
    rows = np.vstack([X, between, np.full(X.shape[1], 90), np.full(X.shape[1], np.nan), X[0]])
    rows[-1, 0] = np.nan
    strength, outliers = assigner.membership(rows, assigner.assign(rows))
    assert strength[-4] < 0.3 < 0.6 < np.median(strength) and 0 <= strength.min() <= strength.max() <= 1
    assert outliers[-3:].tolist() == [True, False, False] and strength[-2] == 0
    np.testing.assert_array_equal(outliers[:900], found(geometry).outliers)
    assert outliers[:900].mean() < 0.02


@pytest.mark.parametrize("geometry", ["stretched", "connected"])
@pytest.mark.parametrize("n", [2, 5, 20, 300])
def test_a_geometry_can_be_asked_for(geometry, n):
    X, truth = blobs(n)
    result = whichk.choose_k(X, geometry=geometry)
    assert result.geometry == geometry and len(set(result.at(2).labels)) == 2
    assert n < 20 or adjusted_rand_score(truth, result.labels) == 1


@pytest.mark.parametrize("geometry", ["stretched", "connected"])
def test_large_streamed_and_threaded_runs_agree(geometry):
    X, truth = DATA[geometry](60_000)
    with threadpool_limits(1):
        one = whichk.choose_k(X, n_jobs=1)
    with threadpool_limits(3):
        three = whichk.choose_k(X, n_jobs=3)
    assert one.probabilities == three.probabilities
    np.testing.assert_array_equal(one.labels, three.labels)
    lazy = whichk.choose_k(da.from_array(X, chunks=(15_000, -1)))
    for result in (one, lazy):
        assert result.geometry == geometry
        assert adjusted_rand_score(truth, np.asarray(result.labels)) > 0.98


@pytest.mark.parametrize("geometry", ["auto", "stretched", "connected"])
def test_sparse_rows(geometry, tmp_path):
    result = whichk.choose_k(topics()[0], geometry=geometry)
    result.save(tmp_path / "m.json")
    X, truth = topics(seed=1)
    assert result.k == 4
    assert adjusted_rand_score(truth, whichk.load(tmp_path / "m.json").predict(X)) > 0.9


def test_rows_without_weight_do_not_join_the_rings():
    X, truth = rings()
    bridge = np.c_[np.linspace(0.5, 1, 300), np.zeros(300)] + np.random.default_rng(0).normal(
        0, 0.03, (300, 2)
    )
    weights = np.r_[np.random.default_rng(0).uniform(1, 1.5, 900), np.zeros(300)]
    result = whichk.choose_k(np.vstack([X, bridge]), sample_weight=weights)
    assert adjusted_rand_score(truth, result.labels[:900]) > 0.98


def test_order_units_and_limits_change_nothing():
    X, first = cigars()[0], found("stretched")
    others = [
        whichk.choose_k(X * 1e-12),
        whichk.choose_k(X + 1e7),
        *(whichk.choose_k(X, k_max=top) for top in (3, 50)),
    ]
    for labels in (whichk.choose_k(X[::-1]).labels[::-1], *(each.labels for each in others)):
        assert adjusted_rand_score(first.labels, labels) > 0.99


def test_the_report_reads_every_range_in_the_geometry_that_won():
    result = found("stretched")
    answers = by_rule_and_range(result, result.sweep)["auto"]
    assert {top: each.k for top, each in answers.items()} == {top: min(top, 3) for top in answers}
    assert answers[2].verdict == "ambiguous" and answers[9].verdict == "clear"


def test_the_scatter_shows_stretched_clusters_apart():
    view = Description(found("stretched"))
    points = view.plane.points / view.plane.spans
    assert cross_val_score(KNeighborsClassifier(), points, view.labels(3)).mean() > 0.98
