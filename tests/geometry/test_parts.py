"""The fast parts of the geometries against slow twins."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from whichk.compute.threads import Run
from whichk.geometry.graph import Graph
from whichk.geometry.kernels import merge_closest
from whichk.geometry.means import Summable, covariances, with_products
from whichk.geometry.membership import limits_of, own_and_other
from whichk.geometry.neighbours import nearest_point, nearest_rows
from whichk.geometry.sampled.graphs import Graphs
from whichk.geometry.sampled.hierarchy import Hierarchy
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.space import Space
from whichk.geometry.table import fit_variants
from whichk.geometry.ties import Untied, distinct
from whichk.rows.sources import as_rows

seeds = pytest.mark.parametrize("seed", range(4))


def cloud(seed, n=120):
    return np.random.default_rng(seed).normal(size=(n + 17 * seed, 1 + seed))


def matrix(graph):
    return sparse.csr_array((graph.weights, graph.ends, graph.starts.astype(int))).toarray()


def modularity(weights, labels, resolution):
    degrees = weights.sum(axis=1)
    return ((weights - resolution * np.outer(degrees, degrees)) * (labels[:, None] == labels)).sum()


@seeds
@pytest.mark.parametrize("apart", [0, 300, 1e9])  # at which float32 blurs each half, or cannot see into it
@pytest.mark.parametrize("n", [5, 32, 500])
def test_neighbours(seed, apart, n):
    X = cloud(seed, n)
    X[::2] += apart
    found, distances = nearest_rows(X, 16)
    np.testing.assert_array_equal(found, np.argsort(cdist(X, X), axis=1)[:, 1:17])
    np.testing.assert_allclose(distances, np.sort(cdist(X, X), axis=1)[:, 1:17])


@seeds
@pytest.mark.parametrize("far", [0, 300, 1e9, 1e40])
@pytest.mark.parametrize("n_points", [3, 256, 700])
def test_the_nearest_point(seed, far, n_points):
    rows, points = cloud(seed), cloud(seed, 900)[-n_points:]
    points[-1] = points[0] = rows[1]  # a tie goes to the first
    rows[0] += far
    points[1::2] += min(far, 1e9)
    found, squares = nearest_point(rows, points)
    expected = cdist(rows, points, "sqeuclidean")
    np.testing.assert_array_equal(found[1:], expected.argmin(axis=1)[1:])
    np.testing.assert_allclose(squares, expected.min(axis=1))


@pytest.mark.parametrize("points", [1, 3])
def test_a_row_among_its_copies_is_not_its_own_neighbour(points):
    found, distances = nearest_rows(np.arange(90.0)[:, None] % points, 5)
    assert not distances.any() and (found != np.arange(90)[:, None]).all()
    assert (np.diff(found, axis=1) == points).mean() > 0.9


@seeds
def test_graphs(seed):
    neighbours = nearest_rows(cloud(seed), 6)[0]
    chosen = np.zeros((len(neighbours),) * 2)
    np.put_along_axis(chosen, neighbours, np.exp(-np.arange(6) / 3), axis=1)
    for graph, directed in ((Graph.plain, 1.0 * (chosen > 0)), (Graph.mutual, chosen * (chosen.T + 0.01))):
        np.testing.assert_allclose(matrix(graph(neighbours)), (directed + directed.T) / (2 * directed.sum()))


@seeds
def test_links(seed):
    graph = Graph.mutual(nearest_rows(cloud(seed), 6)[0])
    labels = np.random.default_rng(seed).integers(4, size=len(graph.degrees), dtype=np.int32)
    members = np.eye(4)[labels]
    links, volumes = graph.links(labels, 4)
    np.testing.assert_allclose(links, members.T @ matrix(graph) @ members)
    np.testing.assert_allclose(volumes, links.sum(axis=1))


@seeds
def test_each_row_moves_to_where_modularity_is_highest(seed):
    graph = Graph.mutual(nearest_rows(cloud(seed, 40), 6)[0])
    start = np.random.default_rng(seed).integers(5, size=len(graph.degrees), dtype=np.int32)
    weights, labels, tried = matrix(graph), start.copy(), np.zeros(len(start), bool)
    for row in [*range(len(labels))] * 3:
        if np.count_nonzero(labels == (own := labels[row])) > 1 and not tried[row]:
            labels[row] = max(
                [own, *labels[weights[row] > 0]],
                key=lambda to: modularity(weights, np.where(np.arange(len(labels)) == row, to, labels), 1.5),
            )
            tried[row] = True
            tried[weights[row] > 0] &= labels[row] == own
    graph.settle(start, outward := graph.degrees.copy(), 1.5, 1)
    np.testing.assert_array_equal(start, labels)
    assert (outward > (weights * (labels[:, None] != labels)).sum(axis=1) - 1e-15).all()


@seeds
@pytest.mark.parametrize("merges", [1, 9, 28])
def test_the_closest_clusters_merge(seed, merges):
    links = np.random.default_rng(seed).random((30, 30)) ** 8
    links += links.T
    volumes, slow, owners = links.sum(axis=1), np.arange(30), np.arange(30, dtype=np.int32)
    for _ in range(merges):
        members = np.eye(30)[slow][:, np.unique(slow)]
        closeness = np.triu(members.T @ links @ members / np.outer(volumes @ members, volumes @ members), 1)
        a, b = np.unique(slow)[list(divmod(closeness.argmax(), len(closeness)))]
        slow[slow == b] = a
    last = merge_closest(links / np.outer(volumes, volumes), volumes, merges, owners, np.full(30, np.inf))
    assert last == pytest.approx(closeness.max()) and owners.max() == 29 - merges
    np.testing.assert_array_equal(owners[:, None] == owners, slow[:, None] == slow)


@seeds
def test_cheapest(seed):
    X, terms = cloud(seed), np.random.default_rng(9).normal(size=(7, seed + 2))
    found = Summable(X).cheapest(terms[:, 1:], terms[:, 0])
    np.testing.assert_array_equal(found, (X @ terms[:, 1:].T + terms[:, 0]).argmin(axis=1))


@seeds
def test_distinct(seed):
    keys = np.random.default_rng(seed).integers(40, size=300) / 7
    np.testing.assert_equal(distinct(keys), np.unique(keys, return_index=True, return_inverse=True)[1:])


@seeds
def test_a_hierarchy_has_every_count(seed):
    X = cloud(seed, 300) + 50 * (np.arange(300 + 17 * seed) % 3)[:, None]
    hierarchy = Hierarchy(Graph.plain(nearest_rows(X, 8)[0]), Summable(X))
    for k in range(2, hierarchy.finest + 1):
        assert np.unique(hierarchy.at(k)).tolist() == list(range(k))
    assert len(set(zip(hierarchy.at(3), np.arange(len(X)) % 3, strict=True))) == 3


def test_parts_without_an_edge_between_them_merge_by_distance():
    X = cloud(0, 90) + np.repeat([0, 900, 100], 30)[:, None]
    labels = Hierarchy(Graph.plain(nearest_rows(X, 8)[0]), Summable(X)).at(2)
    assert labels[0] == labels[-1] != labels[45]


@seeds
def test_columns_of_the_same_values_are_untied_alike_in_any_order(seed):
    X = np.random.default_rng(seed).permuted(np.tile(np.arange(300.0) % 5, (6, 1)), axis=1).T
    one, other = (Untied.of(each, np.ones(300), True, 300, Run().random()) for each in (X, X[::-1, ::-1]))
    np.testing.assert_allclose(one.rows, other.rows[:, ::-1])
    np.testing.assert_array_equal(one.rows.round(), X[one.source])


@seeds
def test_means_and_covariances(seed):
    X, random = cloud(seed), np.random.default_rng(seed)
    labels, weights = random.integers(3, size=len(X), dtype=np.int32), random.uniform(0.5, 2, len(X))
    sizes, moments = Summable(with_products(X), weights).sizes_and_means(labels)
    np.testing.assert_allclose(sizes, np.bincount(labels, weights))
    for label, found in enumerate(covariances(moments, X.shape[1])):
        own = labels == label
        np.testing.assert_allclose(found, np.atleast_2d(np.cov(X[own].T, aweights=weights[own], bias=True)))


@pytest.mark.parametrize("variant", ["shared", "crossing"])
@seeds
def test_ellipses_give_the_likeliest_gaussian_with_or_without_gaps(seed, variant):
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, 3)) @ random.normal(size=(3, 3)) + 4 * np.eye(3)[np.arange(400) % 3] + 100
    geometry = fit_variants(Graphs(PlacedSample.of(as_rows(X), Run())))[variant]
    ellipses = geometry.at(3)
    back, whitenings = (
        np.linalg.inv(ellipses.space.directions),
        np.broadcast_to(ellipses.whitenings, (3, 3, 3)),
    )
    spreads = np.linalg.inv(whitenings @ whitenings.swapaxes(1, 2))
    priors = (np.linalg.slogdet(spreads)[1] - ellipses.penalties) / 2
    gappy, likeliest = [], []
    for seen in ([0, 1, 2], [0, 2], [1, 2], [0], [1]):
        densities = [
            stats.multivariate_normal(mean[seen], (back.T @ spread @ back)[np.ix_(seen, seen)]).logpdf(
                X[:, seen]
            )
            for mean, spread in zip(ellipses.means @ back + ellipses.space.origin, spreads, strict=True)
        ]
        gappy.append(np.where(np.isin(np.arange(3), seen), X, np.nan))
        likeliest.append((np.transpose(densities) + priors).argmax(axis=1))
    np.testing.assert_array_equal(ellipses.assign(np.vstack(gappy)), np.concatenate(likeliest))
    assert len(set(zip(geometry.assigned(3), ellipses.assign(geometry.sample.rows), strict=True))) == 3


def test_wide_rows_keep_their_distances():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 10)) @ random.normal(size=(10, 150)) + 7
    places = Space.of(X, random).places(X)
    ratios = cdist(places[:1], places[1:]) / cdist(X[:1], X[1:])
    assert places.shape == (200, 48)
    np.testing.assert_allclose(ratios, ratios.mean())


def test_a_space_places_sparse_and_dense_rows_alike_and_drops_the_words_of_one_row():
    X = sparse.csr_array(normalize(sparse.random_array((150, 400), density=0.02, rng=0)))
    space = Space.of(X, np.random.default_rng(0))
    np.testing.assert_allclose(space.places(X), space.places(X.toarray()), atol=1e-12)
    np.testing.assert_array_equal(space.columns, np.flatnonzero((X.toarray() > 0).sum(axis=0) > 1))


@seeds
def test_own_and_other(seed):
    X, owners = cloud(seed), np.arange(9) % 3
    labels, apart = np.arange(len(X)) % 3, cdist(X, X[:9] + 0.1)
    own = labels[:, None] == owners
    expected = [np.where(side, apart, np.inf).min(axis=1) for side in (own, ~own)]
    np.testing.assert_allclose(own_and_other(X, labels, X[:9] + 0.1, owners), expected)


def test_limits_count_weights_as_repeats_and_ignore_the_far_rows():
    random = np.random.default_rng(0)
    distances, counts = random.chisquare(4, 2000) ** 0.5, random.integers(1, 4, 2000)
    labels = np.zeros(2000, int)
    weighted = limits_of(distances, labels, counts * 1.0, 1)
    repeated = limits_of(distances.repeat(counts), labels.repeat(counts), np.ones(counts.sum()), 1)
    np.testing.assert_allclose(weighted, repeated)
    assert np.mean(distances > weighted) < 0.002
    assert limits_of(np.where(np.arange(2000) < 40, 30, distances), labels, counts * 1.0, 1) < 1.2 * weighted
