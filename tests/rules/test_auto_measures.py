"""The default rule's fast measurements against slow twins, and its training end to end."""

import json

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import whichk
from training import __main__ as training
from training.cases import make_case
from whichk.geometry.graph import nearest_rows
from whichk.rules.auto.kernels import BINS, climb
from whichk.rules.auto.network import WEIGHTS, Inputs, trained
from whichk.rules.auto.partition import Measurer
from whichk.rules.auto.peaks import agreement
from whichk.rules.auto.sample import CleanSample

seeds = pytest.mark.parametrize("seed", range(5))


@seeds
def test_agreement(seed):
    first, second = np.random.default_rng(seed).integers(2 + seed, size=(2, 3, 60))
    np.testing.assert_allclose(
        agreement(first, second), list(map(adjusted_rand_score, first, second)), atol=1e-6
    )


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


def test_training_makes_networks_of_the_shipped_form(tmp_path):
    cases = list(filter(None, (make_case((0, number)) for number in range(12))))
    training.save(training.teach(cases), tmp_path / "weights.json")

    def shapes(path):
        stored = json.loads(path.read_text())
        return {
            name: [list(map(np.shape, each["layers"])) for each in group] for name, group in stored.items()
        }

    assert shapes(tmp_path / "weights.json") == shapes(WEIGHTS)


def test_a_network_refuses_inputs_in_another_order():
    network = trained("ranking")[0]
    first, second, *rest = network.inputs
    assert network(Inputs.of(dict.fromkeys(network.inputs, 0), 2)).shape == (2, 3)
    with pytest.raises(RuntimeError, match="other inputs"):
        network(Inputs.of(dict.fromkeys([second, first, *rest], 0), 2))
