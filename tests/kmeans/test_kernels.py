"""Each fast routine against its slow twin, on seeded random shapes."""

import numpy as np
import pytest

from tests.kmeans import naive
from whichk.compute.threads import Run
from whichk.kmeans import lloyd_pass as passes
from whichk.kmeans.chain import Chain, Records, lay_out
from whichk.kmeans.condense import condense
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.tiles import TILE
from whichk.kmeans.lloyd_pass import lloyd_pass
from whichk.kmeans.nearest import nearest
from whichk.kmeans.projection import leading_directions
from whichk.kmeans.projection.dense import Subspace
from whichk.rows.base import ArrayRows

pytestmark = pytest.mark.parametrize("seed", range(12))
precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def problem(seed):
    random = np.random.default_rng(seed)
    n, d = random.choice([33, 64, 500, 2100]), [1, 2, 3, 4, 5, 7, 8, 12, 13, 19, 32, 70][seed]
    X = naive.blobs(n, d, 5, seed, width=random.choice([0.5, 4]))
    return X, random.uniform(0.1, 3, n), random


def test_nearest(seed):
    X, _, random = problem(seed)
    centers = random.normal(0, 5, (seed + 1, X.shape[1]))
    labels, costs = nearest(X, centers)
    np.testing.assert_array_equal(labels, naive.labels(X, centers))
    np.testing.assert_allclose(costs, naive.squared_distances(X, centers).min(axis=1), rtol=1e-12)


@precisions
@pytest.mark.parametrize("limits", [{}, {"FEW_ROWS": 0}, {"FEW_ROWS": 0, "_CENTER_VALUES": 20}])
def test_lloyd_pass(seed, dtype, limits, monkeypatch):
    for name, limit in limits.items():  # plainly where the rows are few, in cells, and a few fits at a time
        monkeypatch.setattr(passes, name, limit)
    X, weights, random = problem(seed)
    weights[::7] = 0
    fits = {k: X[random.choice(len(X), k, replace=False)] + 0.01 for k in (1, 2, 5, 9)}
    by_k = lloyd_pass(ArrayRows(X, weights), fits, fits[(9, 2, 1)[seed % 3]], Frame.around(X, dtype), Run())
    for k, centers in fits.items():
        measured = by_k[k]
        assert measured.inertia == pytest.approx(naive.inertia(X, centers, weights), rel=1e-10)
        np.testing.assert_allclose(
            measured.sizes, np.bincount(naive.labels(X, centers), weights, k), atol=1e-9
        )
        np.testing.assert_allclose(measured.means, naive.means(X, centers, weights), atol=1e-8)


@precisions
def test_carried_state_is_what_a_fresh_assignment_would_give(seed, dtype):
    X, weights, random = problem(seed)
    points = lay_out(X, weights, Frame.around(X, dtype), 12, random)
    rows, row_weights = (
        points.lines[: len(X), : X.shape[1]].astype(float),
        points.weights[: len(X)].astype(float),
    )
    chain, records = Chain(points, 12, random), Records(list(range(1, 13)), points)
    for goal in (12, 3, 7, 6):
        chain.walk(goal, records, randomness=1.0)
        chain.assign()
        centers = chain.clusters.centers[:goal, : X.shape[1]]
        distances = naive.squared_distances(rows, centers)
        labels = chain.state.labels[: len(X)]
        np.testing.assert_allclose(distances[np.arange(len(X)), labels], distances.min(axis=1), atol=1e-5)
        sums = [row_weights[labels == j] @ rows[labels == j] for j in range(goal)]
        np.testing.assert_allclose(chain.clusters.sums[:goal, : X.shape[1]], sums, atol=1e-8)
        by_tile = chain.state.labels.reshape(-1, TILE, 1)
        members = chain.state.members.swapaxes(1, 2).reshape(-1, 12)[: len(by_tile)]
        np.testing.assert_array_equal(members, (by_tile == np.arange(12)).sum(axis=1))
    for k in records.ks:
        assert naive.inertia(rows, records.centers(k), row_weights) <= records.inertia[k] * 1.001
        assert naive.inertia(rows, records.centers(k), row_weights) >= records.inertia[k] * 0.97


@precisions
def test_no_single_row_of_a_few_gains_by_moving(seed, dtype):
    X, weights, random = problem(seed)
    X, weights, k = X[:50], weights[:50], 3 + seed % 4
    points = lay_out(X, weights, Frame.around(X, dtype), k, random)
    chain = Chain(points, k, random)
    chain.walk(k, Records([k], points), randomness=1.0)
    rows, row_weights = (
        points.lines[: len(X), : X.shape[1]].astype(float),
        points.weights[: len(X)].astype(float),
    )
    labels = chain.state.labels[: len(X)]
    least = naive.best_single_move(rows, labels, row_weights, k)
    assert least >= naive.scatter(rows, labels, row_weights) * (1 - 1e-5)


def test_lifting_gives_the_means_in_all_columns(seed):
    random = np.random.default_rng(seed)
    X, weights = naive.blobs(300, 96 + 5 * seed, 4, seed) + 1000, random.uniform(0, 3, 300)
    subspace = Subspace(Frame.around(X, np.float32), np.linalg.qr(random.normal(size=(X.shape[1], 7)))[0])
    places = {k: subspace.places(X[:k]) for k in (1, 3, 6)}
    places[6][-1] += 500  # a centre without rows stays where it is
    for k, means in subspace.lift(ArrayRows(X, weights), places, Run()).items():
        np.testing.assert_allclose(means, naive.means(X, subspace.rows_at(places[k]), weights), atol=1e-4)


def test_clumps_keep_the_weight_the_mean_and_most_of_the_spread(seed):
    X, weights, _ = problem(seed)
    clumps, sizes = condense(X, weights, np.arange(0, len(X), 2), Frame.around(X, np.float32), Run())
    mean = np.average(X, axis=0, weights=weights)
    assert sizes.sum() == pytest.approx(weights.sum())
    np.testing.assert_allclose(np.average(clumps, axis=0, weights=sizes), mean, atol=1e-9)
    assert 0.7 < naive.inertia(clumps, mean[None], sizes) / naive.inertia(X, mean[None], weights) <= 1


def test_leading_directions_match_the_svd(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 4)) @ random.normal(size=(4, 60)) + random.normal(0, 0.1, (300, 60))
    found = leading_directions(X, np.ones(300), 6, random)
    assert ((X @ found) ** 2).sum() > 0.999 * (np.linalg.svd(X, compute_uv=False)[:6] ** 2).sum()
