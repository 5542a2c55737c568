"""The arithmetic of latent classes, against slow and obvious twins."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import special, stats

from tests.geometry.latent_classes.simulated import classes, patterns, sample
from whichk.compute.threads import Run
from whichk.geometry.latent_classes.answers import _quartiles
from whichk.geometry.latent_classes.mixture import Expectation, fit_mixture, normal_scores, normal_terms
from whichk.geometry.latent_classes.related import dependence
from whichk.geometry.latent_classes.search import search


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
    fit = fit_mixture(rows, start.T.astype(np.float32), steps=1)
    np.testing.assert_allclose(fit.memberships.T, joint / joint.sum(axis=1, keepdims=True), atol=1e-4)
    assert fit.log_likelihood == pytest.approx(weights @ np.log(joint.sum(axis=1)), abs=0.01)


def test_products_do_not_depend_on_the_order_of_their_sums():
    rng, codes = np.random.default_rng(0), classes(3, 3000, 30, gaps=0.1)[0]
    rows, weights, points = patterns(codes), rng.random((5, 3000)), rng.normal(0, 3, (5, 120))
    assert np.array_equal(rows.tally(weights), patterns(codes[::-1]).tally(weights[:, ::-1]))
    mirrored = patterns(np.where(codes < 0, -1, 3 - codes)[:, ::-1])
    gridded = np.round(points * 2**12) / 2**12  # as a model's are
    assert np.array_equal(rows.score(gridded), mirrored.score(gridded[:, ::-1]))
    np.testing.assert_allclose(rows.tally(weights), weights @ rows.indicators, atol=0.02)
    np.testing.assert_allclose(rows.score(points), points @ rows.indicators.T, atol=1e-3)


@pytest.mark.parametrize("k", [1, 3, 16, 37])
def test_the_tallies_follow_the_memberships_from_step_to_step(k):
    rng, codes = np.random.default_rng(k), classes(3, 500, 12, gaps=0.3)[0]
    rows = patterns(codes, rng.uniform(0.5, 2, 500))
    expected, counts = Expectation(rows, k), rng.gamma(1, size=(k, 48)) + 1e-3
    for change in (1, 1, 0.1, 0.001, 0):
        counts *= rng.lognormal(0, change, counts.shape)
        shares, profiles = np.full(k, 1 / k), rows.shares(counts)
        expected.step(shares, profiles)
        scores = np.log(profiles) @ rows.indicators.T + np.log(shares)[:, None]
        weights = expected.memberships * rows.weights
        np.testing.assert_allclose(expected.memberships, special.softmax(scores, axis=0), atol=1.1e-3)
        np.testing.assert_allclose(expected.counts, weights @ rows.indicators, atol=2e-3)
        assert expected.log_likelihood == pytest.approx(
            special.logsumexp(scores, axis=0) @ rows.weights, abs=0.01
        )


@pytest.mark.parametrize("k", [2, 17])
def test_several_steps_of_em_equal_as_many_single_ones(k):
    rng, codes = np.random.default_rng(k), classes(4, 800, 12, gaps=0.2)[0]
    rows = patterns(codes, rng.uniform(0.5, 2, 800))
    single = rng.dirichlet(np.full(k, 0.1), 800).T.astype(np.float32)
    together = fit_mixture(rows, single, steps=3)
    for _ in range(3):
        fit = fit_mixture(rows, single, steps=1)
        single = fit.memberships
    for found, expected in zip(together[:3], fit[:3], strict=True):
        np.testing.assert_allclose(found, expected, atol=0.01)
    assert together.log_likelihood == pytest.approx(fit.log_likelihood, abs=0.5)


@pytest.mark.parametrize("k", [1, 9, 16, 37])
def test_the_kernels_serve_any_number_of_classes(k):
    rng = np.random.default_rng(k)
    ones, values = rng.random((30, 12)) < 0.3, rng.integers(-9, 9, size=(k, 36)).astype(np.float32)
    rows = patterns(np.where(ones, -1, (np.arange(30)[:, None] + rng.integers(3, size=12)) % 3))
    assert np.array_equal(rows.score(values), values @ rows.indicators.T)
    assert np.array_equal(rows.tally(values[:, :30]), values[:, :30] @ rows.indicators)
    values = values[:, :12]
    measures, variances = np.where(ones, np.nan, rng.normal(size=ones.shape)), rng.uniform(1, 2, 12)
    gains = np.nansum((measures[:, None] ** 2 - (measures[:, None] - values) ** 2) / (2 * variances), axis=2)
    np.testing.assert_allclose(normal_scores(normal_terms(measures), values, variances), gains.T, atol=1e-9)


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


def test_a_factor_of_two_is_the_question_asked_twice():
    codes, start = classes(3, 200, 5)[0], np.random.default_rng(0).dirichlet(np.ones(3), 200).T
    weighted = replace(patterns(codes), factors=np.array([2.0, 1, 1, 1, 1]))
    once, twice = (fit_mixture(rows, start, 1) for rows in (weighted, patterns(np.c_[codes[:, 0], codes])))
    np.testing.assert_allclose(once.memberships, twice.memberships, atol=1e-4)


def test_a_value_falls_in_the_quartile_of_its_middle_rank():
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = rng.poisson(rng.uniform(0.1, 9), rng.integers(1, 30)).astype(float)
        wanted = (stats.rankdata(values) - 1).astype(int) * 4 // len(values)
        assert np.array_equal(_quartiles(values), wanted)
