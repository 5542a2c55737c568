"""Whether the rows thin out between latent classes."""

from itertools import combinations

import numpy as np

from whichk.geometry.latent_classes.mixture import Mixture
from whichk.geometry.latent_classes.patterns import Patterns
from whichk.select.criteria.valleys import lower_peaks

_FEWEST_QUESTIONS = 5  # with fewer, rows can fall in only a few places, and every border looks empty
_PLACES = np.linspace(-0.1, 1.1, 13)[:, None]  # from one class, at 0, to the other, at 1
_BANDWIDTH = 0.25


def deepest_valley(patterns: Patterns, fit: Mixture) -> float:
    """The density, as a share of the peak, on the emptiest border that parts the classes into two sets."""
    k, labels = len(fit.shares), fit.memberships.argmax(axis=0)
    valleys = np.zeros((k, k))
    for one, other in combinations(range(k), 2):
        rows = np.flatnonzero((labels == one) | (labels == other))
        valleys[one, other] = valleys[other, one] = _valley(patterns, rows, *fit.profiles[[one, other]])
    # Join the classes across their fullest borders, as Prim's algorithm does. The worst step is the answer.
    joined, deepest = np.arange(k) == 0, 1.0
    while not joined.all():
        reach = np.where(joined, -1, valleys[joined].max(axis=0))
        joined[reach.argmax()], deepest = True, min(deepest, float(reach.max()))
    return deepest


def _valley(patterns: Patterns, rows: np.ndarray, start: np.ndarray, end: np.ndarray) -> float:
    """Place the rows on the line between two profiles, each by the questions that it answers."""
    step = end - start
    lengths = np.add.reduceat(step**2, patterns.starts)
    if lengths.sum() ** 2 <= _FEWEST_QUESTIONS * (lengths**2).sum():
        return 1.0
    codes = patterns.codes[rows]
    along = (step - patterns.by_question(step * start))[patterns.starts + codes]
    places = (along * (codes >= 0)).sum(axis=1) / ((lengths * (codes >= 0)).sum(axis=1) + 1e-9)
    density = (np.maximum(1 - np.abs(places - _PLACES) / _BANDWIDTH, 0) * patterns.weights[rows]).sum(
        axis=1
    ) + 1
    peaks = lower_peaks(density)
    # One standard error is added, so that a few rows do not make a valley by chance.
    return float(((density + np.sqrt(density)) / peaks).min())
