"""Finds the row or two that lie so far out that k-means would spend a cluster on each."""

import numpy as np

_GAP = 2  # a stray is this many times farther from the middle than any ordinary row
_MAX_STRAYS = 20
_MANY_ROWS = 300  # with fewer, each row matters more and is harder to call a stray
TINY = 60  # rows. Below this the distance from the middle says little, so neighbours are asked too
_LONE = 8  # a lone row is this many times farther from its neighbour than any other row is
WILD = 1000  # so many times farther out than any ordinary row, no tail explains a value
_TAIL = 20  # how many of the next farthest rows show how heavy the tail is
_BLOCK_CELLS = 1 << 16


def find_strays(
    rows: np.ndarray, weights: np.ndarray | None = None, units: np.ndarray | None = None
) -> np.ndarray:
    """The rising numbers of the stray rows. `units` scales the columns; NaN is a gap."""
    n_rows = len(rows) if weights is None else int(np.count_nonzero(weights))
    if n_rows < 5 or rows.shape[1] == 0:
        return np.empty(0, int)
    with np.errstate(all="ignore"):
        middle, factors = middle_and_factors(rows, units)
        squares = squared_distances(rows, middle, factors)
        if weights is not None:
            squares[weights == 0] = 0
        far = beyond_gap(squares, n_rows)
        if not len(far) and 10 <= n_rows < TINY and rows.shape[1] > 1:  # along one line, all gaps are tiny
            far = _lone((rows - middle) * (1 if factors is None else factors), squares)
        if not len(far):
            return far
        offsets = np.nan_to_num((rows[far] - middle) / (1.0 if units is None else units.astype(float)))
        together = _companions(offsets) @ _row_counts(far, weights)
    return np.sort(far[together <= (2 if n_rows < _MANY_ROWS else 4)])


def middle_and_factors(rows: np.ndarray, units: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The middle of the rows, and factors that bring the columns to `units` or their squares into range."""
    sample = np.sort(rows[:: len(rows) // 256 | 1], axis=0)
    columns = np.arange(rows.shape[1])
    middle = np.nan_to_num(sample[np.count_nonzero(~np.isnan(sample), axis=0) // 2, columns])
    if units is not None:
        return middle, 1 / units
    size = np.fmax.reduce(middle - sample[len(sample) // 5])
    return middle, np.full_like(middle, 1 / size) if 0 < size < 1e-9 or size > 1e9 else None


def squared_distances(rows: np.ndarray, middle: np.ndarray, factors: np.ndarray | None) -> np.ndarray:
    """One pass through a buffer that stays in cache."""
    n_rows, width = rows.shape
    step = min(n_rows, max(1, _BLOCK_CELLS // width))
    # NumPy is several times faster on whole blocks than when it repeats a short row.
    middles = np.tile(middle, (step, 1))
    buffer, squares, ones = np.empty_like(middles), np.empty(n_rows, rows.dtype), np.ones(width, rows.dtype)
    for start in range(0, n_rows, step):
        size = min(step, n_rows - start)
        block = np.subtract(rows[start : start + step], middles[:size], out=buffer[:size])
        if factors is not None:
            block *= factors
        out = np.matmul(np.square(block, out=block), ones, out=squares[start : start + step])
        if np.isnan(out.max()):
            np.nansum(block, axis=1, out=out)
    return squares


def beyond_gap(squares: np.ndarray, n_rows: int) -> np.ndarray:
    """The farthest rows, if a gap parts them from the rest that the tail's own steps do not explain."""
    most = min(n_rows // 5, max(2, min(_MAX_STRAYS, n_rows // 50)))
    top = min(n_rows, most + _TAIL)
    candidates = largest(squares, top)
    farthest = candidates[np.argsort(-squares[candidates], kind="stable")]
    steps = -0.5 * np.diff(np.log(squares[farthest].astype(float).clip(max=1e308)))
    steps[~np.isfinite(steps)] = 0  # rows at the very middle give no yardstick
    least = np.log(_GAP * max(1, TINY / n_rows) ** 2)  # few rows say little about what is ordinary
    wild = np.flatnonzero(steps[: min(n_rows // 5, _MAX_STRAYS)] > np.log(WILD))
    if steps[:most].max() <= least and not len(wild):
        return farthest[:0]
    # Under a power-law tail, each step times its rank is exponential with one mean.
    scaled = steps * np.arange(1, top)
    tail = np.median(scaled[: max(3, n_rows // 4)]) / np.log(2)
    # Chance passes 4 once in 50 times and 7 once in 1,000. A heavy tail gets the benefit of the doubt.
    surprise = np.clip(16 * tail, 4, 7) if n_rows >= _MANY_ROWS else 7
    gaps = np.flatnonzero(((steps > least) & (scaled > surprise * tail))[:most])
    return farthest[: np.r_[gaps, wild].max(initial=-1) + 1]


def largest(squares: np.ndarray, count: int) -> np.ndarray:
    """The rising places of so many of the largest."""
    if len(squares) <= count:
        return np.arange(len(squares))
    # The far rows of a sample set a bar that few others pass, which is quicker than ranking them all.
    sample = squares[:: len(squares) // 4096 + 1]
    candidates = np.flatnonzero(~(squares < np.partition(sample, -count)[-count]))
    return np.sort(candidates[np.argpartition(squares[candidates], -count)[-count:]])


def _lone(offsets: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The farthest row, if it is far from every other, while each of those has a neighbour close by."""
    counted = np.flatnonzero(squares > 0)
    if len(counted) < 9:
        return counted[:0]
    apart = np.sqrt([np.nansum((offsets[counted] - offsets[row]) ** 2, axis=1) for row in counted])
    far = np.arange(len(counted)) == squares[counted].argmax()
    others = apart[~far][:, ~far]
    neighbourly = np.where(others > 0, others, np.inf).min(axis=1).max()
    return counted[far & (apart[far][:, ~far].min() > max(_LONE * neighbourly, others.max()))]


def _companions(offsets: np.ndarray) -> np.ndarray:
    """Which pairs of far rows are nearer to each other than half their way from the middle."""
    relative = offsets / np.abs(offsets).max(axis=1, keepdims=True)
    lengths = np.linalg.norm(relative, axis=1)
    near = [
        np.linalg.norm(offsets / np.abs(row).max() - own, axis=1) < 0.5 * length
        for row, own, length in zip(offsets, relative, lengths, strict=True)
    ]
    return np.array(near)


def _row_counts(far: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """How many rows each of `far` stands for. Whole weights are counts; others are relative."""
    if weights is None:
        return np.ones(len(far))
    are_counts = (weights == np.rint(weights)).all()
    return weights[far] / (1 if are_counts else np.median(weights[weights > 0]))
