import json
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import whichk
from benchmarks.large import noise_matrix, topic_matrix
from tests.kmeans import naive
from whichk.cli import main
from whichk.kmeans import sampling
from whichk.kmeans.projection import sparse as projection
from whichk.rows import sparse as sparse_rows


def check_against_naive(X, k_max, weights=None):
    sweep, dense = whichk.sweep(X, k_max, sample_weight=weights), X.toarray().astype(float)
    assert (np.diff(sweep.inertia) <= 0).all()
    for k, inertia in zip(sweep.ks, sweep.inertia, strict=True):
        distances = naive.squared_distances(dense, sweep.centers(k))
        own = distances[np.arange(len(dense)), sweep.labels(k)]
        np.testing.assert_allclose(own, distances.min(axis=1), rtol=1e-9, atol=1e-12)
        assert inertia == pytest.approx(
            np.sum(own * (1 if weights is None else weights)), rel=1e-9, abs=1e-12
        )
    return sweep


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (40, 5), (300, 33), (700, 400)])
@pytest.mark.parametrize("weighted", [False, True])
def test_figures_are_true(shape, weighted, monkeypatch):
    monkeypatch.setattr(sparse_rows, "_CHUNK_VALUES", 2000)
    random = np.random.default_rng(0)
    X = sparse.random_array(shape, density=0.05, rng=random, format="csr")
    check_against_naive(X, 10, (np.arange(shape[0]) + 1) % 3 if weighted else None)


@pytest.mark.parametrize("wild", ["cell", "column"])
def test_huge_values_do_not_cancel(wild):
    X, truth = topic_matrix(600, 200, n_topics=3, strength=0.8)
    X = X.toarray()
    X[5 if wild == "cell" else slice(None), 7] += 999_999_999
    sweep = check_against_naive(sparse.csr_array(X), 5)
    assert adjusted_rand_score(truth, sweep.labels(3 + (wild == "cell"))) > 0.9


def test_every_format_gives_the_same_and_is_left_alone():
    counts = np.random.default_rng(0).poisson(0.2, (200, 60))
    expected = whichk.sweep(sparse.csr_array(counts), 5).inertia
    rows = sparse.csr_array(counts / 2)
    twice = sparse.csr_array((rows.data.repeat(2), rows.indices.repeat(2), rows.indptr * 2), rows.shape)
    for X in (sparse.csc_matrix(counts), sparse.coo_array(counts), sparse.lil_matrix(counts), twice):
        np.testing.assert_allclose(whichk.sweep(X, 5).inertia, expected)
    assert twice.nnz == 2 * rows.nnz


@pytest.mark.parametrize("X", [topic_matrix(3000, 2000)[0], noise_matrix(3000, 2000)])
def test_fits_beat_one_start(X):
    ks = [2, 5, 12]
    ours = whichk.sweep(X, ks=ks)
    assert ours.inertia.mean() <= np.mean([KMeans(k, n_init=1, random_state=0).fit(X).inertia_ for k in ks])
    np.testing.assert_array_equal(ours.inertia, whichk.sweep(X, ks=ks, n_jobs=1).inertia)


def test_a_sample_keeps_a_rare_far_cluster(monkeypatch):
    for module in (sampling, projection):
        monkeypatch.setattr(module, "POOL_ROWS", 500)
    X, truth = topic_matrix(8000, 300, n_topics=3, strength=0.8)
    X = sparse.vstack([X, sparse.csr_array(np.tile(np.eye(300)[-1] * 30, (6, 1)))])
    sweep = whichk.sweep(X, 5)
    assert adjusted_rand_score([*truth, *[3] * 6], sweep.labels(4)) > 0.95
    assert sweep.sizes(4)[-1] == 6
    sample = sweep.sample(400)
    assert sample.rows.shape[1] == 32
    assert np.bincount(sample.labels(4), sample.weights)[-1] == 6


def test_cosine_finds_topics_and_never_fills_the_matrix():
    X, truth = topic_matrix(4000, 40_000, n_topics=4, strength=0.6)
    X = sparse.diags_array(np.random.default_rng(0).lognormal(size=4000)) @ X
    tracemalloc.start()
    result = whichk.choose_k(X, "silhouette", metric="cosine", k_max=6)
    result.to_dict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 40_000 * 8 / 10
    assert result.k == 4
    assert adjusted_rand_score(truth, result.labels) > 0.9
    np.testing.assert_array_equal(result.predict(X), result.labels)
    np.testing.assert_allclose(
        result.sweep.inertia, whichk.sweep(normalize(X), ks=result.sweep.ks).inertia, 1e-4
    )
    np.testing.assert_array_equal(whichk.choose_k(result.sweep, "silhouette").labels, result.labels)


def test_npz_on_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, truth = topic_matrix(900, 500, n_topics=3, strength=0.8)
    sparse.save_npz("x.npz", X)
    np.savez("two.npz", X=np.ones(3), y=np.ones(3))
    lines = [
        "x.npz --method silhouette --json --labels a.csv --save m.json",
        "predict m.json x.npz --labels b.npy",
    ]
    for line, code in zip([*lines, "two.npz"], [0, 0, 2], strict=True):
        with pytest.raises(SystemExit, match=str(code)):
            main(line.split())
    printed = capsys.readouterr()
    assert json.loads(printed.out.splitlines()[0])["k"] == 3
    assert "not of one table" in printed.err
    labels = np.loadtxt("a.csv", delimiter=",", skiprows=1)[:, 1]
    assert adjusted_rand_score(truth, labels) > 0.9
    np.testing.assert_array_equal(np.load("b.npy"), labels)


def test_refusals():
    X = sparse.eye_array(50, format="lil")
    for options in ({"search": "independent"}, {"estimator": KMeans()}):
        with pytest.raises(ValueError, match="needs dense rows"):
            whichk.sweep(X, 3, **options)
    X[30, 4] = np.nan
    with pytest.raises(ValueError, match="NaN in row 30, column 4"):
        whichk.sweep(X, 3)


def test_a_hashed_matrix_is_clustered_in_the_columns_that_it_uses(tmp_path):
    X, truth = topic_matrix(900, 500, n_topics=3, strength=0.8)
    places = np.random.default_rng(0).choice(2**18, 500, replace=False)
    hashed = sparse.csr_array((X.data, places[X.indices], X.indptr), (900, 2**18))
    result = whichk.choose_k(hashed, "silhouette", metric="cosine")
    assert result.sweep.n_features <= 500 and result.centers.shape == (3, 2**18)
    assert adjusted_rand_score(truth, result.labels) > 0.9
    result.save(tmp_path / "m.json")
    assert (tmp_path / "m.json").stat().st_size < 100_000
    np.testing.assert_array_equal(whichk.load(tmp_path / "m.json").predict(hashed), result.labels)
