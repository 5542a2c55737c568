"""The latent class model, fitted by EM: within a class, each question is answered independently."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.latent_classes.kernels import by_class, maximise_counts, run_em
from whichk.geometry.latent_classes.patterns import Patterns

PENALTY = 1.5  # the log-likelihood that a parameter must earn, as in Bozdogan's AIC3
_STEPS = 100
_SETTLED = 0.002  # the gain of a step, for each parameter of a class, at which EM stops
_SLIGHT = 2e-4  # or of all that has been gained over unrelated questions


class Mixture(NamedTuple):
    shares: np.ndarray  # of each class
    profiles: np.ndarray  # classes x levels: the probability of each answer
    memberships: np.ndarray  # classes x rows: the posterior probability of each class
    log_likelihood: float


class Expectation:
    """The state of EM. Only the rows whose memberships have moved since the last step are tallied again."""

    def __init__(self, patterns: Patterns, k: int) -> None:
        self._patterns, rows = patterns, patterns.departures
        self._kept = rows.tables(k)
        self.counts = np.empty((k, len(patterns.question)))  # the weight of each class at each level
        self._state = np.empty(self.counts.shape, np.float32), rows.tables(k), self._kept, self.counts
        self.log_likelihood = -np.inf

    @property
    def memberships(self) -> np.ndarray:
        return by_class(self._kept[1], len(self.counts))

    def step(self, shares: np.ndarray, profiles: np.ndarray, most: int = 1) -> bool:
        """Whether the likelihood has settled. Between steps, the shares and profiles are fitted in place."""
        patterns = self._patterns
        rows, factors = tuple(patterns.departures), patterns.weighted(np.ones(len(patterns.question)))
        data = rows, patterns.weights, patterns.bounds, patterns.overall, factors
        limits = _SETTLED * (patterns.parameters + 10), _SLIGHT, patterns.unrelated
        self.log_likelihood, settled = run_em(
            data, (shares, profiles), self._state, most, self.log_likelihood, limits
        )
        return settled


def fit_mixture(patterns: Patterns, memberships: np.ndarray, steps: int = _STEPS) -> Mixture:
    """Run EM from these memberships."""
    expected, (shares, profiles) = Expectation(patterns, len(memberships)), maximise(patterns, memberships)
    expected.step(shares, profiles, steps)
    return Mixture(shares, profiles, expected.memberships, expected.log_likelihood)


def maximise(patterns: Patterns, memberships: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares and profiles of these memberships."""
    weights = np.multiply(memberships, patterns.weights, dtype=np.float32)
    shares, counts = weights.sum(axis=1, dtype=np.float64), patterns.tally(weights)
    maximise_counts(patterns.bounds, patterns.overall, counts, shares, profiles := np.empty_like(counts))
    return shares, profiles


def normal_terms(measures: np.ndarray) -> np.ndarray:
    """Whether each measure is present, and then its value or 0."""
    present = ~np.isnan(measures)
    return np.hstack([present, np.where(present, measures, 0)], dtype=np.float64)


def normal_scores(terms: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Classes x rows: the log-likelihood of the measures that each row has, less that at means of 0."""
    slopes = means / variances
    return np.hstack([-means * slopes / 2, slopes]) @ terms.T


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each column as probabilities, written over the scores."""
    scores -= scores.max(axis=0)
    np.exp(np.maximum(scores, -40, out=scores), out=scores)  # smaller numbers would be slow subnormals
    scores /= scores.sum(axis=0)
    return scores
