"""Small tables of answers whose structure is known."""

import numpy as np

from whichk.geometry.latent_classes.answers import Answers
from whichk.geometry.latent_classes.patterns import Patterns


def classes(k, n=600, questions=10, levels=4, loyalty=0.75, gaps=0.0, seed=0):
    """Each class gives its own answer to each question, or else any. Row i is in class i % k."""
    rng, truth = np.random.default_rng(seed), np.arange(n) % k
    own, stray = rng.integers(levels, size=(k, questions)), rng.integers(levels, size=(n, questions))
    codes = np.where(rng.random((n, questions)) < loyalty, own[truth], stray)
    return np.where(rng.random(codes.shape) < gaps, -1, codes), truth


def items(trait, questions=16, slope=1.5, seed=0):
    """Right and wrong answers by the logistic model."""
    odds = slope * (trait[:, None] - np.linspace(-1, 1, questions))
    return (odds > np.random.default_rng(seed).logistic(size=odds.shape)).astype(int)


def sample(codes, measures=None, weights=None):
    measures = np.empty((len(codes), 0)) if measures is None else measures
    if measures.size:
        measures = (measures - np.nanmean(measures, axis=0)) / np.nanstd(measures, axis=0)
    return Answers(codes, np.maximum(codes.max(axis=0) + 1, 1), measures, weights)


def encoded(answers):
    blocks = [
        np.where(column[:, None] < 0, np.nan, column[:, None] == np.arange(size))
        for column, size in zip(answers.codes.T, answers.n_levels, strict=True)
    ]
    return np.hstack([answers.measures, *blocks])


def patterns(codes, weights=None):
    return Patterns(codes, codes.max(axis=0) + 1, np.ones(len(codes)) if weights is None else weights)
