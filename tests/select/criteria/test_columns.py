"""The tests of dependence and of difference among columns, against SciPy's and against chance."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_circles

from benchmarks.columns import loose, lumpy, scores
from whichk.select.criteria.columns import (
    _deviate,
    _ranks,
    blocks,
    departure_from_normal,
    dependence,
    differences,
    has_a_valley,
)

seeds = pytest.mark.parametrize("seed", range(4))


def found(X):
    return [each.tolist() for each in blocks(*dependence(X, np.ones(len(X))))]


@seeds
def test_ranks(seed):
    random = np.random.default_rng(seed)
    X = np.where(random.random((60, 4)) < 0.1, np.nan, random.integers([2, 5, 30, 10**6], size=(60, 4)))
    np.testing.assert_allclose(_ranks(X) * 60 + 1, stats.rankdata(X, axis=0, nan_policy="omit"))


@seeds
def test_strength_is_about_the_squared_rank_correlation(seed):
    X = np.random.default_rng(seed).multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], 5000)
    assert dependence(X, np.ones(5000))[0][0, 1] == pytest.approx(
        stats.spearmanr(X).statistic ** 2, abs=0.025
    )


@seeds
def test_differences_are_those_of_kruskal_and_wallis(seed):
    random, labels = np.random.default_rng(seed), np.arange(300) % 3
    X = (random.normal(size=(300, 2)) + 0.3 * labels[:, None]).round(1)
    expected = np.array([stats.kruskal(*(column[labels == j] for j in range(3))).statistic for column in X.T])
    np.testing.assert_allclose(differences(X, np.ones(300), labels)[0], expected / 299 - 2 / 300)


def test_rows_without_weight_link_nothing():
    X = np.random.default_rng(0).normal(size=(600, 3))
    X[:300] += 5
    assert found(X) == [[0, 1, 2]] and not blocks(*dependence(X, np.repeat([0.0, 1], 300)))


def test_rings_are_linked_though_uncorrelated():
    rings = make_circles(500, noise=0.05, factor=0.5, random_state=0)[0]
    assert found(np.hstack([rings, np.random.default_rng(0).normal(size=(500, 10))])) == [[0, 1]]


def test_blocks_are_parted_by_strength_where_every_tie_is_certain():
    random = np.random.default_rng(0)
    one, other = random.multivariate_normal([0, 0], [[1, 0.15], [0.15, 1]], 20_000).T
    X = np.column_stack([one] * 4 + [other] * 3) + 0.5 * random.normal(size=(20_000, 7))
    assert found(X) == [[0, 1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("idle", [loose, lumpy])
@pytest.mark.parametrize("n_rows", [50, 1000])
def test_chance_seldom_makes_a_link_or_a_valley(idle, n_rows):
    X = idle(np.random.default_rng(0), n_rows, 200)
    assert sum(map(len, found(X))) <= 4
    assert sum(has_a_valley(column, np.ones(n_rows)) for column in X.T) <= 1


def test_a_valley_is_seen_among_whole_numbers_and_gaps():
    random = np.random.default_rng(0)
    column = random.normal(np.tile([20, 45], 200), 4).round()
    assert has_a_valley(np.where(random.random(400) < 0.2, np.nan, column), np.ones(400))
    assert not has_a_valley(scores(random, 400, 1)[:, 0].round(1), np.ones(400))


@seeds
def test_the_departure_from_normal_is_mardias_and_ignores_each_columns_own_skew(seed):
    random, weights = np.random.default_rng(seed), np.ones(400)
    X = random.normal(size=(400, 3)) @ random.normal(size=(3, 3))
    assert departure_from_normal(np.exp(X), weights) < 2
    X[:100] = 2 * X[:100, ::-1] + 2
    normal = stats.norm.ppf((stats.rankdata(X, axis=0) - 0.5) / 400)
    products = normal @ np.linalg.inv(np.cov(normal.T, bias=True)) @ normal.T
    chi_squared = 400 * ((products**3).mean() / 6 + ((products.diagonal() ** 2).mean() - 15) ** 2 / 120)
    assert departure_from_normal(X, weights) == pytest.approx(_deviate(chi_squared, 11), rel=0.01)
