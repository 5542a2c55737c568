"""How far partitions agree with each other, and with the steps of a column."""

import numpy as np

from whichk.rows.base import is_sparse
from whichk.select.criteria.borders import Facts
from whichk.select.criteria.kernels import count_shared_pairs
from whichk.select.criteria.peaks import rand_index

_COMPARED_ROWS = 1000
_MOST_STEPPED = 64  # columns
_HEAP = 0.02  # of the rows


def adjusted_rand(labels: np.ndarray) -> np.ndarray:
    """The adjusted Rand index of each two labellings, from up to 1,000 rows. `labels` is [labelling, row]."""
    labels = labels[:, :: labels.shape[1] // (_COMPARED_ROWS + 1) + 1]
    pairs = _shared_pairs(labels)
    return rand_index(pairs, pairs.diagonal()[:, None], pairs.diagonal(), labels.shape[1])


def along_steps(labels: np.ndarray, rows: np.ndarray) -> Facts:
    """Whether a partition only follows the stripes of a count or a heap of zeros, in one column."""
    few = np.s_[:: len(labels[0]) // (_COMPARED_ROWS // 2) + 1]
    steps = [] if is_sparse(rows) or rows.shape[1] > _MOST_STEPPED else list(map(_steps, rows[few].T))
    steps = [each for each in steps if each.any()]
    # Two columns of zeros stand for no steps at all.
    (n, n_rows), whole, pure = labels[:, few].shape, *np.zeros((2, len(labels), len(steps) + 2))
    if steps:
        pairs = _shared_pairs(np.vstack([labels[:, few], steps])) / (n_rows * (n_rows - 1))
        clustered, tied = pairs.diagonal()[:n, None], pairs.diagonal()[n:]
        beyond_chance = pairs[:n, n:] - clustered * tied
        whole[:, 2:] = beyond_chance / (tied * (1 - clustered) + 1e-9)  # 1 where no step is cut
        pure[:, 2:] = beyond_chance / (clustered * (1 - tied) + 1e-9)  # 1 where no cluster spans two
    whole, pure = (np.log(1.02 - np.sort(each, axis=1)[:, -2:].clip(0, 1)) for each in (whole, pure))
    return {
        "steps_whole": whole[:, 1],
        "next_steps_whole": whole[:, 0],
        "steps_pure": pure[:, 1],
        "next_steps_pure": pure[:, 0],
        "stepped_columns": np.full(n, len(steps) / rows.shape[1]),
    }


def _steps(column: np.ndarray) -> np.ndarray:
    """A label for each value that many rows hold, and one for all other values."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    heaped = counts > max(_HEAP * len(column), 3)
    if counts.max() == len(column):
        return places
    return np.where(heaped, np.cumsum(heaped), 0)[places]


def _shared_pairs(labels: np.ndarray) -> np.ndarray:
    """For each two labellings, the ordered pairs of rows that both put together."""
    labels = np.ascontiguousarray(labels, np.int32)
    ks, pairs = labels.max(axis=1) + 1, np.zeros((len(labels), len(labels)))
    count_shared_pairs(labels, ks, np.empty(ks.max(initial=1) ** 2, np.int32), pairs)
    return 2 * pairs
