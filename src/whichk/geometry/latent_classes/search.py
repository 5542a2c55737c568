"""Latent class models for every k: split one class at a time, then merge back down, keeping the best."""

from collections.abc import Sequence

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.latent_classes.mixture import PENALTY, Mixture, fit_mixture, maximise
from whichk.geometry.latent_classes.patterns import Patterns

FEW_CLASSES, MOST_CLASSES = 12, 50  # the ends of the first search, and of any
_LEAST_GAIN = 0.01  # of all that was gained before
_LOOK_AHEAD = 2  # the splits in a row that must gain too little
_PAIRS = 2  # that are joined on trial
_TRIAL_STEPS = 2
_POWER_STEPS = 6


def search(
    patterns: Patterns, run: Run, most: int = MOST_CLASSES, known: Sequence[Mixture] = ()
) -> list[Mixture]:
    """The fits at k = 1, 2 and so on, from those that are known until further classes add next to nothing."""
    fits = list(known) or [fit_mixture(patterns, np.ones((1, len(patterns.codes)), np.float32), steps=1)]
    while len(fits) < min(most, len(patterns.codes)) and not _has_levelled(patterns, fits):
        fits.append(split(patterns, fits[-1], run))
    for k in range(len(fits) - 1, 1, -1):
        fits[k - 1] = _best([fits[k - 1], merge(patterns, fits[k])])
    return fits


def split(patterns: Patterns, fit: Mixture, run: Run) -> Mixture:
    """The fit with one class more. Every class is halved on trial, and the most promising goes on."""
    k = len(fit.shares)
    halves = _sigmoid(2 * _main_axes(patterns, fit, run.random(k)))
    for _ in range(_TRIAL_STEPS):
        first = halves * fit.memberships
        shares, profiles = maximise(patterns, np.vstack([first, fit.memberships - first]))
        odds = np.log(shares[:k] / shares[k:], dtype=np.float32)[:, None]
        halves = _sigmoid(patterns.score(patterns.weighted(np.log(profiles[:k] / profiles[k:]))) + odds)
    first = halves * fit.memberships
    second = fit.memberships - first
    gains = _fitness(patterns, first) + _fitness(patterns, second) - _fitness(patterns, fit.memberships)
    parent = gains.argmax()
    others = np.delete(fit.memberships, parent, axis=0)
    return fit_mixture(patterns, np.vstack([others, first[parent], second[parent]]))


def merge(patterns: Patterns, fit: Mixture) -> Mixture:
    """The fit with one class fewer. The pairs whose answers differ least are joined on trial."""
    counts = patterns.tally(fit.memberships * patterns.weights)
    one, other = np.triu_indices(len(counts), 1)
    alone = _log_likelihoods(patterns, counts)
    losses = alone[one] + alone[other] - _log_likelihoods(patterns, counts[one] + counts[other])
    pairs = np.column_stack([one, other])[np.argsort(losses, kind="stable")[:_PAIRS]]
    trials = []
    for pair in pairs:
        start = np.vstack([np.delete(fit.memberships, pair, axis=0), fit.memberships[pair].sum(axis=0)])
        trials.append(fit_mixture(patterns, start, _TRIAL_STEPS))
    return fit_mixture(patterns, _best(trials).memberships)


def _has_levelled(patterns: Patterns, fits: list[Mixture]) -> bool:
    gains = np.diff([fit.log_likelihood for fit in fits])
    least = max(PENALTY * patterns.parameters, _LEAST_GAIN * gains.sum())
    return len(gains) >= _LOOK_AHEAD and bool((gains[-_LOOK_AHEAD:] < least).all())


def _main_axes(patterns: Patterns, fit: Mixture, random: np.random.Generator) -> np.ndarray:
    """For each class, the standard score of every row along the axis on which its answers vary together."""
    weights = fit.memberships * patterns.weights.astype(np.float32)
    totals = weights.sum(axis=1, keepdims=True) + 1
    points = random.standard_normal(fit.profiles.shape)
    for step in range(_POWER_STEPS + 1):
        points -= patterns.by_question(points * fit.profiles)
        points /= np.sqrt((points**2 * fit.profiles).sum(axis=1, keepdims=True)) + 1e-20
        scores = patterns.score(patterns.weighted(points))
        if step < _POWER_STEPS:
            # Taking off most of a question's covariance with itself speeds up the power method.
            covariances = patterns.tally(scores * weights) / totals - 0.7 * points * fit.profiles
            points = covariances / (fit.profiles + 0.02)
    return scores


def _fitness(patterns: Patterns, memberships: np.ndarray) -> np.ndarray:
    """Each class's term in EM's lower bound on the log-likelihood, but for a constant."""
    weights = memberships * patterns.weights
    totals = weights.sum(axis=1) + 1e-9
    entropies = -(weights * np.log(memberships + 1e-30)).sum(axis=1)
    return _log_likelihoods(patterns, patterns.tally(weights)) + totals * np.log(totals) + entropies


def _log_likelihoods(patterns: Patterns, counts: np.ndarray) -> np.ndarray:
    return patterns.weighted(counts * np.log(patterns.shares(counts + patterns.overall))).sum(axis=1)


def _best(fits: list[Mixture]) -> Mixture:
    return max(fits, key=lambda fit: fit.log_likelihood)


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * odds)
