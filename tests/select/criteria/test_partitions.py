"""What is measured of the partitions of every geometry, against slow twins."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

import whichk
from whichk.geometry.graph import Graph
from whichk.geometry.neighbours import nearest_rows
from whichk.select.context import Context
from whichk.select.criteria.agreement import adjusted_rand, along_steps
from whichk.select.criteria.graph import on_graph
from whichk.select.criteria.likelihood import as_ellipses
from whichk.select.propose import propose

seeds = pytest.mark.parametrize("seed", range(4))


@seeds
def test_adjusted_rand(seed):
    labels = np.random.default_rng(seed).integers([[2], [3 + seed], [7]], size=(3, 80))
    expected = [[adjusted_rand_score(first, second) for second in labels] for first in labels]
    np.testing.assert_allclose(adjusted_rand(labels), expected, atol=1e-6)
    np.testing.assert_allclose(adjusted_rand(labels[1:], labels[:2]), np.array(expected)[1:, :2], atol=1e-6)


@seeds
def test_modularity(seed):
    random = np.random.default_rng(seed)
    graph = Graph.plain(nearest_rows(random.normal(size=(90, 2)), 5)[0])
    labels = random.integers(2 + seed, size=90, dtype=np.int32)
    weights = csr_array((graph.weights, graph.ends.astype(int), graph.starts.astype(int))).toarray()
    together, degrees = labels[:, None] == labels, weights.sum(axis=1)
    modularity = (weights - np.outer(degrees, degrees))[together].sum()
    assert on_graph(graph, labels[None])["modularity"] == pytest.approx([modularity])


def test_criteria_of_all_candidates_at_once():
    X = datasets.load_wine().data
    sweep = whichk.sweep(X / X.std(axis=0), 6)
    context = Context(sweep)
    labels, places = propose(context).labels, context.placed.places
    criteria = as_ellipses(labels, places)
    np.testing.assert_allclose(
        np.exp(criteria["calinski_harabasz"]), [calinski_harabasz_score(places, each) for each in labels]
    )
    np.testing.assert_allclose(np.exp(criteria["fewest_rows"]), [np.bincount(each).min() for each in labels])


def test_a_partition_that_follows_a_count_is_seen_to():
    random = np.random.default_rng(0)
    rows = np.c_[random.integers(4, size=400), random.normal(size=400)]
    facts = along_steps(np.array([rows[:, 0], rows[:, 0] > 1, rows[:, 1] > 0], np.int32), rows)
    whole, pure = (1.02 - np.exp(facts[name]) for name in ("steps_whole", "steps_pure"))
    np.testing.assert_allclose(whole, [1, 1, 0], atol=0.03)
    np.testing.assert_allclose(pure, [1, 1 / 3, 0], atol=0.03)
