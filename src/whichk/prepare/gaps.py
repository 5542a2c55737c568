"""Rows that lack some of their values."""

import numpy as np

from whichk.prepare.summary import Summary

_DONORS = 500


def count_gaps(rows: np.ndarray) -> np.ndarray:
    return np.count_nonzero(np.isnan(rows), axis=1)


def pick_donors(prepared: np.ndarray) -> np.ndarray:
    """Some of the fullest rows, with medians in what gaps they have."""
    summary = Summary(prepared)
    rows = np.random.default_rng(0).permutation(summary.rows)
    gaps = count_gaps(rows)
    donors = rows[gaps <= np.quantile(gaps, 0.2)][:_DONORS]
    return np.where(np.isnan(donors), np.nan_to_num(summary.quantile(0.5)), donors)


def filled(rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Each gap takes the value of the most similar donor. A median would put the row between clusters."""
    return np.where(np.isnan(rows), donors[nearest_on_present(rows, donors)], rows)


def nearest_on_present(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each row's nearest point, going by the columns that the row has."""
    origin = points.mean(axis=0)
    points = points - origin
    nearest = np.empty(len(rows), np.int32)
    for start in range(0, len(rows), 4096):
        block = rows[start : start + 4096] - origin
        costs = ~np.isnan(block) @ np.square(points).T - 2 * np.nan_to_num(block) @ points.T
        nearest[start : start + 4096] = costs.argmin(axis=1)
    return nearest
