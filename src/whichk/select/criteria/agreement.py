"""How far partitions agree with each other, and with the steps of a column. Labels are [partition, row]."""

import numpy as np

from whichk.rows.base import is_sparse
from whichk.select.criteria.kernels import count_shared_pairs
from whichk.select.network import Facts

_MOST_STEPPED = 64  # columns
_HEAP = 0.02  # of the rows


def adjusted_rand(labels: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """The adjusted Rand index of each partition with each of the others, or of themselves."""
    both, own, other = _shared_pairs(labels, others)
    return (both - own * other + 1e-12) / ((own + other) / 2 - own * other + 1e-12)


def along_steps(labels: np.ndarray, rows: np.ndarray) -> Facts:
    """Whether a partition only follows the stripes of a count or a heap of zeros, in one column."""
    steps = [] if is_sparse(rows) or rows.shape[1] > _MOST_STEPPED else list(map(_steps, rows.T))
    steps = [each for each in steps if each.any()]
    whole, pure = np.zeros((2, len(labels), len(steps) + 2))  # two columns of zeros stand for no steps
    if steps:
        both, clustered, tied = _shared_pairs(labels, np.array(steps))
        whole[:, 2:] = (both - clustered * tied) / (tied * (1 - clustered) + 1e-9)  # 1 where no step is cut
        pure[:, 2:] = (both - clustered * tied) / (clustered * (1 - tied) + 1e-9)  # 1 where none spans two
    whole, pure = (np.log(1.02 - np.sort(each, axis=1).clip(0, 1)) for each in (whole, pure))
    return {
        "steps_whole": whole[:, -1],
        "next_steps_whole": whole[:, -2],
        "steps_pure": pure[:, -1],
        "next_steps_pure": pure[:, -2],
        "stepped_columns": np.full(len(labels), len(steps) / rows.shape[1]),
    }


def _steps(column: np.ndarray) -> np.ndarray:
    """A label for each value that many rows hold, and one for all other values."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    heaped = (counts > max(_HEAP * len(column), 3)) & (counts < len(column))
    return np.where(heaped, np.cumsum(heaped), 0)[places]


def _shared_pairs(labels: np.ndarray, others: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shares of all pairs of rows that are put together: by both, by each, and by each other one."""
    every = np.ascontiguousarray(labels if others is None else np.vstack([others, labels]), np.int32)
    n, n_others, n_rows = len(labels), len(labels if others is None else others), labels.shape[1]
    ks, pairs = every.max(axis=1) + 1, np.zeros((len(every), len(every)))
    count_shared_pairs(every, ks, n_others, np.empty(ks.max() ** 2, np.int32), pairs)
    pairs /= max(n_rows * (n_rows - 1) / 2, 1)
    return pairs[-n:, :n_others], pairs.diagonal()[-n:, None], pairs.diagonal()[:n_others]
