"""Valleys in the density of one variable."""

import numpy as np

_BINS = 48
_WINDOWS = (2, 4, 8)  # bins


def lower_peaks(counts: np.ndarray) -> np.ndarray:
    """For each place along the last axis, the lower of the highest count up to it and the highest from it."""
    from_right = np.maximum.accumulate(counts[..., ::-1], axis=-1)[..., ::-1]
    return np.minimum(np.maximum.accumulate(counts, axis=-1), from_right)


def valley_certainty(values: np.ndarray, weights: np.ndarray) -> float:
    """By how many standard errors the surest valley lies below its lower peak. One mode seldom gives 4.

    The values must have no ties. Roots of counts have a standard error of a half, whatever their size.
    """
    low, high = np.quantile(values, [0.002, 0.998])
    if not low < high:
        return 0.0
    bins = ((values - low) * (_BINS / (high - low))).clip(-1, _BINS).astype(np.intp)
    inside = (values >= low) & (bins < _BINS)
    counts = np.bincount(bins[inside], weights[inside], _BINS) * weights.sum() / (weights @ weights)
    roots = (np.sqrt(np.convolve(counts, np.ones(width), "valid") + 0.375) for width in _WINDOWS)
    return float(np.sqrt(2) * max((lower_peaks(each) - each).max() for each in roots))
