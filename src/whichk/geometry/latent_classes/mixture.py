"""The latent class model, fitted by EM: within a class, each question is answered independently."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.latent_classes.kernels import by_class, expect_rows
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
    """The E step of EM. Only the rows whose memberships have moved since the last are tallied again."""

    def __init__(self, patterns: Patterns, k: int) -> None:
        self._patterns, self._rows = patterns, patterns.departures
        self._tables, self._kept = self._rows.tables(k), self._rows.tables(k)
        self.counts = np.empty((k, len(patterns.question)))  # the weight of each class at each level
        self.log_likelihood = -np.inf

    @property
    def sizes(self) -> np.ndarray:
        return by_class(self._kept[0][:, -1:], len(self.counts))[:, 0].astype(np.float64)

    @property
    def memberships(self) -> np.ndarray:
        return by_class(self._kept[1], len(self.counts))

    def step(self, shares: np.ndarray, profiles: np.ndarray) -> bool:
        """Whether the likelihood has settled."""
        patterns, before = self._patterns, self.log_likelihood
        priors = self._tables[0][:, -1]
        priors[:] = -np.inf  # so that the spare lanes get no rows
        priors.flat[: len(shares)] = np.log(shares)
        points = patterns.weighted(np.log(profiles)).astype(np.float32)
        self.log_likelihood = expect_rows(
            tuple(self._rows), patterns.weights, points, self._tables, self._kept, self.counts
        )
        gained = self.log_likelihood - patterns.unrelated
        return self.log_likelihood - before < max(_SETTLED * (patterns.parameters + 10), _SLIGHT * gained)


def fit_mixture(patterns: Patterns, memberships: np.ndarray, steps: int = _STEPS) -> Mixture:
    """Run EM from these memberships."""
    expected, (shares, profiles) = Expectation(patterns, len(memberships)), maximise(patterns, memberships)
    expected.step(shares, profiles)
    for _ in range(steps - 1):
        shares, profiles = _smoothed(patterns, expected.sizes, expected.counts)
        if expected.step(shares, profiles):
            break
    return Mixture(shares, profiles, expected.memberships, expected.log_likelihood)


def maximise(patterns: Patterns, memberships: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares and profiles of these memberships."""
    weights = np.multiply(memberships, patterns.weights, dtype=np.float32)
    return _smoothed(patterns, weights.sum(axis=1, dtype=np.float64), patterns.tally(weights))


def _smoothed(patterns: Patterns, sizes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class gets one average row besides its own, so no answer is impossible."""
    return (sizes + 1) / (sizes + 1).sum(), patterns.shares(counts.clip(0) + patterns.overall)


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
