"""The latent class model, fitted by EM: within a class, each question is answered independently."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.latent_classes.patterns import Patterns

PENALTY = 1.5  # the log-likelihood that a parameter must earn, as in Bozdogan's AIC3
_STEPS = 100
_SETTLED = 0.002  # the gain of a step, for each parameter of a class, at which EM stops


class Mixture(NamedTuple):
    shares: np.ndarray  # of each class
    profiles: np.ndarray  # classes x levels: the probability of each answer
    memberships: np.ndarray  # classes x rows: the posterior probability of each class
    log_likelihood: float


def fit_mixture(patterns: Patterns, memberships: np.ndarray, steps: int = _STEPS) -> Mixture:
    """Run EM from these memberships."""
    fit = expect(patterns, *maximise(patterns, memberships))
    for _ in range(steps - 1):
        before, fit = fit, expect(patterns, *maximise(patterns, fit.memberships))
        if has_settled(patterns, before, fit):
            break
    return fit


def has_settled(patterns: Patterns, before: Mixture, after: Mixture) -> bool:
    return after.log_likelihood - before.log_likelihood < _SETTLED * (patterns.parameters + 10)


def maximise(patterns: Patterns, memberships: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shares and profiles. Each class gets one average row besides its own, so no answer is impossible."""
    weights = memberships * patterns.weights.astype(np.float32)
    totals = weights.sum(axis=1, dtype=np.float64) + 1
    return totals / totals.sum(), patterns.shares(patterns.tally(weights) + patterns.overall)


def expect(patterns: Patterns, shares: np.ndarray, profiles: np.ndarray) -> Mixture:
    scores = patterns.score(np.log(profiles))
    scores += np.log(shares, dtype=np.float32)[:, None]
    memberships, log_likelihoods = softmax(scores)
    return Mixture(shares, profiles, memberships, float((log_likelihoods * patterns.weights).sum()))


def normal_costs(measures: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Rows x classes: half the squared standard scores, summed over the measures that each row has."""
    present = ~np.isnan(measures)
    values, slopes = np.where(present, measures, 0).astype(np.float64), (means / variances).T
    return (present @ (means.T * slopes) + (values**2 @ (1 / variances))[:, None]) / 2 - values @ slopes


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column as probabilities, written over the scores, and the logarithm of what it was divided by."""
    top = scores.max(axis=0)
    scores -= top
    np.exp(np.maximum(scores, -40, out=scores), out=scores)  # smaller numbers would be slow subnormals
    totals = scores.sum(axis=0)
    scores /= totals
    return scores, top + np.log(totals)
