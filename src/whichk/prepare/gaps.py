"""Rows that lack some of their values."""

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.prepare.summary import Summary, some_rows

_DONORS = 500
_BLOCK_CELLS = 1 << 16  # so few stay in cache


def count_gaps(rows: np.ndarray) -> np.ndarray:
    return np.count_nonzero(np.isnan(rows), axis=1)


def pick_donors(prepared: np.ndarray) -> np.ndarray:
    """Some of the fullest rows, with medians in what gaps they have."""
    sample = some_rows(prepared)
    order = np.random.default_rng(0).permutation(len(sample))
    gaps = count_gaps(sample)[order]
    donors = sample[order[gaps <= np.quantile(gaps, 0.2)][:_DONORS]]
    if (lacking := np.isnan(donors).any(axis=0)).any():
        medians = np.nan_to_num(Summary(sample[:, lacking]).quantile(0.5))
        donors[:, lacking] = np.where(np.isnan(donors[:, lacking]), medians, donors[:, lacking])
    return donors


def filled(rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Each gap takes the value of the most similar donor. A median would put the row between clusters."""
    return np.where(np.isnan(rows), donors[nearest_on_present(rows, donors)], rows)


@one_blas_thread()
def nearest_on_present(rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each row's nearest point, going by the columns that the row has."""
    origin = points.mean(axis=0)
    squares, slopes = np.square(points - origin).T, -2 * (points - origin).T
    nearest, size = np.empty(len(rows), np.int32), max(64, _BLOCK_CELLS // max(points.shape))
    for start in range(0, len(rows), size):
        block = rows[start : start + size] - origin
        present = ~np.isnan(block)
        costs = np.where(present, block, 0) @ slopes
        costs += present.astype(block.dtype) @ squares
        nearest[start : start + size] = costs.argmin(axis=1)
    return nearest
