"""What is measured of latent classes: traits, valleys and persistence."""

import numpy as np
import pytest
from scipy import special, stats

from tests.geometry.latent_classes.simulated import classes, items, patterns
from whichk.compute.threads import Run
from whichk.geometry.latent_classes.search import search
from whichk.select.criteria.classes.persistence import CHANCE, count_probabilities, fair_counts, real_gains
from whichk.select.criteria.classes.traits import fit_traits, quadrature
from whichk.select.criteria.classes.valley import deepest_valley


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
    assert 5 < fit_traits(rows, 1, search(rows, Run())[-1]) - true < 32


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
