"""The probability of each count of latent classes, 1 included, and the figures behind it."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.mixture import PENALTY, Mixture
from whichk.geometry.latent_classes.patterns import Patterns
from whichk.select.criteria.classes.persistence import (
    convenience,
    count_probabilities,
    fair_counts,
    real_gains,
)
from whichk.select.criteria.classes.traits import fit_traits, trait_parameters
from whichk.select.criteria.classes.valley import deepest_valley

_SURE = 5.0  # the log odds at which the matter is settled: no model is right enough to justify more
_TRAITS = (1, 2, 3, 5)
_SKEW = 0.35
_VALLEY, _VALLEY_DOUBT = 0.45, 0.04  # the density on a border at which groups and a continuum are even
# How far a difference in log-likelihood may be off: by chance, and because no model fits real answers.
_SAMPLING, _MISFIT = 0.67, 0.0067


@dataclass(frozen=True)
class Rival:
    """The best model without classes."""

    n_traits: int  # 0 for unrelated questions
    gain: float  # in penalised log-likelihood, over unrelated questions


@dataclass(frozen=True)
class ClassCriteria:
    none: float  # the probability that there are no classes
    counts: np.ndarray  # that of each k from 2, if there are some
    lasting: list[int]  # the counts that persist
    convenience: np.ndarray  # of each k from 2, as segments
    valley: float
    gain: float  # of the best classes, as for a rival
    rival: Rival | None  # not fitted where there is no doubt without it

    @property
    def surely_none(self) -> bool:
        return self.none > 0.99


def measure_classes(classes: LatentClasses) -> ClassCriteria:
    """There are classes if they predict the answers better than traits do, or if a valley parts them."""
    patterns, fits = classes.patterns, classes.fits
    if len(fits) == 1:
        return ClassCriteria(1.0, np.empty(0), [], np.empty(0), 1.0, 0.0, None)
    log_likelihoods = np.array([fit.log_likelihood for fit in fits])
    gains = real_gains(log_likelihoods, patterns.parameters)
    counts = count_probabilities(gains, patterns.parameters)
    penalties = PENALTY * patterns.parameters * np.arange(len(fits))
    gain = float((log_likelihoods - log_likelihoods[0] - penalties)[1:].max())
    valley = deepest_valley(patterns, fits[counts.argmax() + 1]) if gain > 0 else 1.0
    odds, rival = (_VALLEY - valley) / _VALLEY_DOUBT, None
    if not classes.related.any():
        odds = -_SURE
    elif odds < _SURE:
        doubt = _SAMPLING * np.sqrt(patterns.parameters) + _MISFIT * max(gain, 0)
        rival = _best_rival(patterns, fits, gain - _SURE * doubt, gain + _SURE * doubt)
        odds = max(odds, (gain - rival.gain) / doubt)
    none = 1 / (1 + np.exp(np.clip(odds, -_SURE, _SURE)))
    lasting, practical = fair_counts(gains, patterns.parameters), convenience(gains, patterns.parameters)
    return ClassCriteria(float(none), counts, lasting, practical, valley, gain, rival)


def _best_rival(patterns: Patterns, fits: list[Mixture], lost: float, won: float) -> Rival:
    """Add traits until they have `won`, or further ones could not lift the gain above `lost`.

    If that leaves it open, one skewed trait is tried too. Its skew and side count as two parameters.
    """

    def fitted(n_traits: int, skew: float = 0.0) -> Rival:
        even = fits[0].log_likelihood + PENALTY * (trait_parameters(patterns, n_traits) + 2 * bool(skew))
        return Rival(n_traits, fit_traits(patterns, n_traits, fits[-1], skew, even + won) - even)

    # With fewer than two free parameters for each trait, traits could mimic any classes.
    counts = [n for n in _TRAITS if n < len(fits) and 2 * n < patterns.parameters]
    best = Rival(0, 0.0)
    for rival in map(fitted, counts):
        rise = (rival.gain - best.gain) / (rival.n_traits - best.n_traits)
        if rise <= 0:
            break
        best = rival
        if best.gain > won or best.gain + rise * (counts[-1] - best.n_traits) < lost:
            break
    if best.n_traits and lost < best.gain < won:
        best = max(best, fitted(1, _SKEW), fitted(1, -_SKEW), key=lambda rival: rival.gain)
    return best
