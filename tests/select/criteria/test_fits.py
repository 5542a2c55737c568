"""What is measured of the fits of k-means, against slow twins."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.geometry.neighbours import nearest_rows
from whichk.select.criteria.kernels import BINS, climb, find_links
from whichk.select.criteria.partition import Measurer
from whichk.select.criteria.sample import CleanSample
from whichk.select.criteria.valleys import lower_peaks, valley_certainty

seeds = pytest.mark.parametrize("seed", range(5))


@seeds
def test_with_endless_depth_peaks_are_connected_components(seed):
    neighbours = np.ascontiguousarray(nearest_rows(np.random.default_rng(seed).random((200, 2)), 3)[0])
    parents = np.arange(200)
    climb(neighbours, -np.arange(200.0), np.inf, 0, parents, np.ones(200, np.int64))
    rows, columns = np.nonzero(neighbours < np.arange(200)[:, None])
    graph = coo_array((np.ones(len(rows)), (rows, neighbours[rows, columns])), shape=(200, 200))
    assert adjusted_rand_score(parents, connected_components(graph, directed=False)[1]) == 1


@pytest.mark.parametrize(("depth", "peaks"), [(0.5, 2), (2.5, 1)])
def test_a_peak_stands_only_above_a_deep_enough_pass(depth, peaks):
    parents = np.arange(3)
    climb(
        np.array([[2, 2], [2, 2], [0, 1]]), np.array([5.0, 3.0, 1.0]), depth, 0, parents, np.ones(3, np.int64)
    )
    assert len(set(parents)) == peaks


@seeds
def test_borders(seed):
    random = np.random.default_rng(seed)
    sweep = whichk.sweep(random.normal(size=(150, 2 + seed)), 5, sample_weight=random.uniform(0.5, 2, 150))
    sample = sweep.sample(150)
    clean = CleanSample.of(sample, 150, random)
    X, weights, labels = clean.rows, clean.weights, sample.labels(5)[clean.source]
    partition = Measurer(clean).partition(labels)

    def mean(members):
        return np.average(X[members], axis=0, weights=weights[members])

    for sides, histogram, moments in zip(
        partition.sides, partition.histograms, partition.moments, strict=True
    ):
        expected = np.zeros(BINS)
        for side, (own, other) in enumerate([sides, sides[::-1]]):
            members, places = np.flatnonzero(labels == own), []
            for i in members:
                center = mean(members[members != i])
                line = mean(labels == other) - center
                places.append((X[i] - center) @ line / (line @ line))
            np.testing.assert_allclose(
                moments[side], [weights[members] @ np.power(places, power) for power in (1, 2)]
            )
            expected += np.histogram(places, BINS, (-0.5, 1.5), weights=weights[members])[0][:: 1 - 2 * side]
        np.testing.assert_allclose(histogram[0], expected)
    members = labels == 0
    np.testing.assert_allclose(
        partition.covariances[0],
        np.cov(clean.leading[members].T, aweights=weights[members], bias=True),
        atol=1e-12,
    )


@seeds
def test_the_links_are_a_minimum_spanning_tree(seed):
    costs = np.triu(np.random.default_rng(seed).uniform(1, 2, (9, 9)), 1)
    first, second = np.array(sorted(zip(*costs.nonzero(), strict=True), key=costs.__getitem__)).T.copy()
    linked = np.zeros(len(first), bool)
    find_links(first, second, np.arange(9), linked)
    assert costs[first, second][linked].sum() == pytest.approx(minimum_spanning_tree(costs).sum())


def test_lower_peaks():
    counts = np.random.default_rng(0).integers(50, size=20)
    assert lower_peaks(counts).tolist() == [
        min(counts[: at + 1].max(), counts[at:].max()) for at in range(20)
    ]


@seeds
def test_a_shallow_valley_grows_certain_with_the_rows_and_a_plateau_does_not(seed):
    random, ones = np.random.default_rng(seed), np.ones(40_000)
    two = random.normal(size=40_000) + 2.7 * random.integers(2, size=40_000)
    assert valley_certainty(two[:400], ones[:400]) < 4.5 < valley_certainty(two, ones)
    assert valley_certainty(random.random(40_000), ones) < 4.5
