import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.signal import find_peaks
from scipy.spatial.distance import pdist, squareform
from scipy.stats import norm
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering

import whichk
from whichk.rules.indices.distances import ward_heights
from whichk.rules.indices.likelihood import _depth
from whichk.rules.reading import apply
from whichk.rules.table import RULES

INDICES = [name for name, rule in RULES.items() if rule.family == "index"]


def plain_dunn(X, labels):
    distances, together = squareform(pdist(X)), labels[:, None] == labels
    return distances[~together].min() / distances[together].max()


def plain_silhouette(X, labels):
    return metrics.silhouette_score(squareform(pdist(X)), labels, metric="precomputed")


TWINS = {
    "silhouette": metrics.silhouette_score,
    "calinski_harabasz": metrics.calinski_harabasz_score,
    "davies_bouldin": metrics.davies_bouldin_score,
    "dunn": plain_dunn,
}


@pytest.mark.parametrize(
    ("method", "score_at_3", "answers"),
    [
        ("calinski_harabasz", 561.6278, [3]),
        ("hartigan", 55.164, [None]),
        ("krzanowski_lai", 3.5663, [2]),
        ("pham", 0.6134, [2]),
        ("jump", 42.39, [8]),
        ("bic", -442.078, [8]),
        ("aic", -419.498, [9, 10]),
        ("silhouette", 0.5528, [2]),
        ("davies_bouldin", 0.6620, [2]),
        ("dunn", 0.0988, [4]),
    ],
)
def test_iris(iris, method, score_at_3, answers):
    # Dunn's index at k = 10 is above or below that at 4 among fits that are all but equally good.
    choice = apply(method, iris.cut(9) if method == "dunn" else iris)
    assert choice.scores[3] == pytest.approx(score_at_3, rel=1e-4, abs=5e-5)
    assert choice.k in answers


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", TWINS)
def test_scores_match_their_plain_twins(method, seed):
    random = np.random.default_rng(seed)
    X = random.standard_t(2, size=(random.integers(20, 300), random.integers(1, 10)))
    sweep = whichk.sweep(X, ks=[2, 3, 5, 9])
    expected = {k: TWINS[method](X, sweep.labels(k)) for k in (2, 3, 5, 9)}
    # The inertia is about the centres, which the search leaves a hair from the means of their rows.
    tolerance = 1e-3 if method == "calinski_harabasz" else 1e-6
    assert apply(method, sweep).scores == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize(("method", "twin"), [("silhouette", plain_silhouette), ("dunn", plain_dunn)])
@pytest.mark.parametrize("change", ["offset", "one far cell", "tiny", "huge"])
def test_distances_are_exact_at_any_scale(blobs, method, twin, change):
    X = {"offset": blobs + 1e9, "tiny": blobs * 1e-25, "huge": blobs * 1e25}.get(change, blobs.copy())
    X[0, 0] = 999999999 if change == "one far cell" else X[0, 0]
    sweep = whichk.sweep(X, k_max=6)
    assert apply(method, sweep).scores == pytest.approx({k: twin(X, sweep.labels(k)) for k in range(2, 7)})


@pytest.mark.parametrize("method", INDICES)
def test_weights_equal_repeated_rows(blobs, method):
    # Single linkage is blind to repeats, so both sweeps hold the same clusters.
    X, linked = blobs[::2], AgglomerativeClustering(linkage="single")
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = apply(method, whichk.sweep(X, k_max=7, sample_weight=weights, estimator=linked))
    repeated = apply(method, whichk.sweep(np.repeat(X, weights, axis=0), k_max=7, estimator=linked))
    assert weighted.scores == pytest.approx(repeated.scores)
    assert weighted.k == repeated.k


@pytest.mark.parametrize("method", ["calinski_harabasz", "jump", "bic", "silhouette"])
def test_equal_shares_are_no_weights(blobs, method):
    shares, plain = (whichk.sweep(blobs, 4, sample_weight=each) for each in (np.full(200, 1 / 200), None))
    assert apply(method, shares).scores == pytest.approx(apply(method, plain).scores, rel=1e-3)


def test_aic_is_the_gaussian_log_density_less_the_parameters(blobs, four):
    labels, spread = four.labels(4), np.sqrt(four.inertia[3] / (3 * 196))
    density = norm.logpdf(blobs, four.centers(4)[labels], spread).sum()
    assert apply("aic", four).scores[4] == pytest.approx(density + 200 * np.log(1 / 4) - 16)


def test_depth_is_prominence():
    values = np.random.default_rng(0).normal(size=200)
    minima, found = find_peaks(-values, prominence=0)
    depths = {i: _depth(values.tolist(), i) for i in range(1, 199)}
    assert {i: depth for i, depth in depths.items() if depth} == dict(
        zip(minima, found["prominences"], strict=True)
    )


@pytest.mark.parametrize("seed", range(4))
def test_ward_heights_match_scipy(seed):
    X = np.random.default_rng(seed).normal(size=(150, seed + 1))
    X[100:] = X[:50]
    assert ward_heights(X, np.ones(150)) == pytest.approx(linkage(X, "ward")[::-1, 2])


def test_jump_survives_many_columns():
    X = np.random.default_rng(0).normal(size=(90, 900)) * 1e-3
    X[:30, :300] += 0.01
    X[60:, 300:600] += 0.01
    scores = apply("jump", whichk.sweep(X, k_max=6)).scores
    assert np.isfinite(list(scores.values())).all() and max(scores.values()) > 0


def test_a_sample_is_announced_and_keeps_a_small_far_cluster():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    X[:10_000] += 12
    X[:12] += 500
    sweep = whichk.sweep(X, k_max=5)
    sampled = apply("silhouette", sweep, sample_size=4000)
    assert "of the 20,000 rows" in sampled.notes[0]
    assert sampled.scores == pytest.approx(apply("silhouette", sweep).scores, abs=0.02)
