"""How many classes, given that there are some: the count that wins over the widest range of penalties.

On real tables the questions depend on each other within a class too, so the likelihood keeps rising, and any
fixed penalty counts more classes the more rows there are.
"""

import numpy as np

CHANCE = 1.1  # about what splitting a true class gains for each parameter
_SCATTER = 0.3  # of that gain, times the root of the parameters
_NEGLIGIBLE = 0.004  # of the whole gain
_LEAST_EXPLAINED = 0.4  # a count that explains less of the whole gain hides most of what there is to find
_TEMPERATURE = 0.35
_OVERLOOKED = 0.6  # how often a class that barely shows has another behind it that does not
_FAIR = np.log(1.5)
_LEAST_SHARE = 0.02  # of the whole gain, for the last class of a fair or practical count
_MOST_LEVELS = 3


def real_gains(log_likelihoods: np.ndarray, parameters: int) -> np.ndarray:
    """What each class after the first gains beyond chance, for each parameter, along the concave hull."""
    runs: list[list[float]] = []
    for gain in np.diff(log_likelihoods) / parameters:
        runs.append([gain])
        while len(runs) > 1 and np.mean(runs[-1]) > np.mean(runs[-2]):
            runs[-2:] = [runs[-2] + runs[-1]]
    return np.maximum([np.mean(run) - CHANCE for run in runs for _ in run], 0)


def persistence(gains: np.ndarray, parameters: int, negligible: float = _NEGLIGIBLE) -> np.ndarray:
    """From k = 2 to the last but one: the log ratio of what the k-th class gains to what the next does."""
    floor = _SCATTER / np.sqrt(parameters) + negligible * gains.sum()
    return -np.diff(np.log(gains + floor))


def count_probabilities(gains: np.ndarray, parameters: int) -> np.ndarray:
    """The probability of k = 2 and on."""
    if len(gains) == 1:
        return np.ones(1)
    spans = persistence(gains, parameters)
    explained = (np.cumsum(gains)[:-1] + 1e-9) / (gains.sum() + 1e-9)
    shortfall = np.minimum(np.log(explained / _LEAST_EXPLAINED), 0)
    odds = np.exp((spans + 2 * shortfall) / _TEMPERATURE)
    overlooked = odds * np.minimum(_OVERLOOKED / (1 + gains[:-1]), 0.3)
    return (np.r_[odds - overlooked, 0] + np.r_[0, overlooked]) / odds.sum()


def fair_counts(gains: np.ndarray, parameters: int) -> list[int]:
    """The few counts that persist longest, the longest first."""
    spans = persistence(gains, parameters)
    fair = np.flatnonzero((spans > _FAIR) & (gains[:-1] > max(1, _LEAST_SHARE * gains.sum())))
    return [int(at) + 2 for at in fair[np.argsort(-spans[fair], kind="stable")][:_MOST_LEVELS]]


def convenience(gains: np.ndarray, parameters: int) -> np.ndarray:
    """Of each count of segments from 2. A trait can be cut ever finer, so small gains are ignored."""
    return np.r_[persistence(gains, parameters, _LEAST_SHARE), -np.inf]
