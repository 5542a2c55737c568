"""The arithmetic of latent classes and traits, against slow and obvious twins."""

from itertools import combinations

import numpy as np
import pytest
from scipy import special, stats

from tests.classes.simulated import classes, items, sample
from whichk.compute.threads import Run
from whichk.geometry.latent_classes.mixture import expect, fit_mixture, maximise
from whichk.geometry.latent_classes.patterns import Patterns
from whichk.geometry.latent_classes.related import dependence
from whichk.geometry.latent_classes.search import search
from whichk.rules.auto.classes.persistence import CHANCE, count_probabilities, fair_counts, real_gains
from whichk.rules.auto.classes.traits import fit_traits, quadrature
from whichk.rules.auto.classes.valley import deepest_valley


def patterns(codes, weights=None):
    return Patterns(codes, codes.max(axis=0) + 1, np.ones(len(codes)) if weights is None else weights)


def test_a_step_of_em_is_that_of_plain_loops():
    rng, codes = np.random.default_rng(0), classes(3, 80, 5, 3, gaps=0.2)[0]
    weights, start = rng.uniform(0.5, 2, 80), rng.dirichlet(np.ones(3), 80)
    shares = (weights @ start + 1) / (weights.sum() + 3)
    joint = np.tile(shares, (80, 1))
    for column in codes.T:
        overall = (
            np.array([weights[column == level].sum() for level in range(3)]) / weights[column >= 0].sum()
        )
        for c in range(3):
            counts = (
                np.array([(weights * start[:, c])[column == level].sum() for level in range(3)]) + overall
            )
            joint[column >= 0, c] *= (counts / counts.sum())[column[column >= 0]]

    rows = patterns(codes, weights)
    fit = expect(rows, *maximise(rows, start.T.astype(np.float32)))
    np.testing.assert_allclose(fit.memberships.T, joint / joint.sum(axis=1, keepdims=True), atol=1e-4)
    assert fit.log_likelihood == pytest.approx(weights @ np.log(joint.sum(axis=1)), abs=0.01)


def test_products_do_not_depend_on_the_order_of_their_sums():
    rng, codes = np.random.default_rng(0), classes(3, 3000, 30, gaps=0.1)[0]
    rows, weights, points = patterns(codes), rng.random((5, 3000)), rng.normal(0, 3, (5, 120))
    assert np.array_equal(rows.tally(weights), patterns(codes[::-1]).tally(weights[:, ::-1]))
    mirrored = patterns(np.where(codes < 0, -1, 3 - codes)[:, ::-1])
    assert np.array_equal(rows.score(points), mirrored.score(points[:, ::-1]))
    np.testing.assert_allclose(rows.tally(weights), weights @ rows.indicators, atol=0.02)
    np.testing.assert_allclose(rows.score(points), points @ rows.indicators.T, atol=1e-3)


def test_equal_rows_are_joined_with_their_weights():
    joined = patterns(np.array([[0, 1, 0], [0, 1, 1], [1, -1, 0]]), np.array([1.0, 2, 4])).select(
        np.arange(2)
    )
    assert dict(zip(map(tuple, joined.codes), joined.weights, strict=True)) == {(0, 1): 3, (1, -1): 4}


def test_dependence_is_that_of_each_contingency_table():
    codes = np.column_stack(
        [classes(2, 400, 3, 4, 0.25, gaps=0.1)[0], classes(2, 400, 2, 3, 0.25, seed=1)[0]]
    )
    ties, explained = dependence(patterns(codes))
    for one, other in combinations(range(5), 2):
        table = stats.contingency.crosstab(
            *codes[(codes[:, [one, other]] >= 0).all(axis=1)].T[[one, other]]
        ).count
        assert ties[one, other] == pytest.approx(
            stats.norm.isf(stats.chi2_contingency(table).pvalue), abs=0.1
        )
        left = sum(row.sum() * stats.entropy(row) for row in table) / table.sum()
        assert explained[one, other] == pytest.approx(1 - left / stats.entropy(table.sum(axis=0)), abs=1e-6)


@pytest.mark.parametrize("k", [2, 5, 9])
def test_the_search_is_as_good_as_em_from_the_true_classes(k):
    codes, truth = classes(k, 900, loyalty=0.6, gaps=0.1, seed=k)
    rows = patterns(codes)
    informed = fit_mixture(rows, np.eye(k, dtype=np.float32)[truth].T)
    assert search(rows, Run())[k - 1].log_likelihood > informed.log_likelihood - 1


@pytest.mark.parametrize("n_traits", [1, 2, 3, 5])
def test_the_nodes_have_the_moments_of_a_standard_normal(n_traits):
    nodes, shares = quadrature(n_traits)
    np.testing.assert_allclose(shares @ nodes, 0, atol=1e-9)
    np.testing.assert_allclose((nodes.T * shares) @ nodes, np.eye(n_traits), atol=0.02)


def test_a_fitted_trait_is_a_little_likelier_than_the_true_one():
    codes, grid = items(np.random.default_rng(1).normal(size=1500)), np.linspace(-6, 6, 241)
    right = special.expit(1.5 * (grid[:, None] - np.linspace(-1, 1, 16)))
    each = codes @ np.log(right).T + (1 - codes) @ np.log(1 - right).T
    true = special.logsumexp(each, b=stats.norm.pdf(grid) * 0.05, axis=1).sum()
    rows = patterns(codes)
    # Twice the excess is chi-squared, with 32 degrees of freedom.
    assert 5 < fit_traits(rows, 1, search(rows, Run())[-1]).log_likelihood - true < 32


def test_a_valley_parts_classes_but_not_a_trait():
    def valley(codes, k):
        return deepest_valley(patterns(codes), search(patterns(codes), Run())[k - 1])

    assert valley(classes(3, questions=16, loyalty=0.85, gaps=0.1)[0], 3) < 0.15
    assert valley(items(np.random.default_rng(1).normal(size=1000)), 2) > 0.8
    assert valley(classes(2, questions=4, loyalty=0.9)[0], 2) == 1  # too few questions to tell


def test_gains_follow_the_concave_hull():
    gains = real_gains(10 * np.cumsum([0, 30, 10, 20, 4, 0.5]), 10)
    np.testing.assert_allclose(gains, [30 - CHANCE, 15 - CHANCE, 15 - CHANCE, 4 - CHANCE, 0])


def test_the_count_that_persists_wins_over_the_last_that_gains():
    gains = np.array([90, 80, 70, 7, 6, 3, 2.5, 2, 1.5, 1])
    probabilities = count_probabilities(gains, 50)
    assert probabilities.sum() == pytest.approx(1)
    assert (probabilities.argmax() + 2, fair_counts(gains, 50)) == (4, [4, 6])


def test_weights_count_rows_only_in_a_frequency_table():
    codes = classes(2, 2000, 5, 2, 0.6)[0]
    distinct, counts = np.unique(codes, axis=0, return_counts=True)
    assert sample(distinct, weights=counts).questions.weights.sum() == pytest.approx(2000)
    assert sample(codes, weights=np.full(2000, 700.0)).questions.weights.sum() == pytest.approx(2000)
    wide = classes(2, 100, 30, loyalty=0.3)[0]
    assert sample(wide, weights=np.repeat([100.0, 300], 50)).questions.weights.sum() == pytest.approx(80)


@pytest.mark.parametrize("common", [0, 1000])
def test_a_measure_that_is_mostly_one_value_keeps_two_bins(common):
    values = np.r_[np.full(90, common), np.arange(1.0, 11), np.nan]
    bins = sample(np.zeros((101, 1), int), values[:, None]).questions.codes[:, 0]
    assert len(set(bins[:90])) == 1
    assert bins[0] not in bins[90:]
    assert bins[100] == -1
