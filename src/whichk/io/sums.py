"""How sure it is that a row holds the totals or means of other rows."""

from decimal import Decimal

import numpy as np

FEWEST_SUMMED = 3
CHANCE = 1e-5  # the most that an ordinary row may have of fitting as well
_MISFIT = 10  # how much a number that is neither, such as a ratio of two totals, weakens the proof


def chances(row: np.ndarray, n: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> tuple[float, float]:
    """About how likely an ordinary row is to match totals so well, and totals or means throughout."""
    given = ~np.isnan(row) & (n >= FEWEST_SUMMED)
    row, n, sums, squares = row[given], n[given], sums[given], np.maximum(squares[given], 0)
    means = sums / n
    spread = np.sqrt(np.maximum(squares / n - means**2, 0))
    unit = np.array([10.0 ** min(0, int(Decimal(f"{v:.12g}").as_tuple().exponent)) for v in row])
    # The rows may be shown rounded, and their total made before that.
    slack = unit / 2 + np.minimum(unit * np.sqrt(n), 0.005 * np.sqrt(n * squares)) + 1e-9 * np.abs(row)
    is_total = np.abs(row - sums) <= slack
    is_mean = ~is_total & (np.abs(row - means) <= 0.6 * unit + 1e-9 * np.abs(row))
    width = np.maximum(unit, 2 * np.abs(row - np.where(is_total, sums, means)))
    with np.errstate(all="ignore"):
        beyond = np.fmin(1, squares / row**2)  # no one of the rows above is larger than their norm
        each = np.fmin(1, width / np.maximum(spread, np.abs(row - means))) * np.where(is_total, beyond, 1)
    each[row == 0] = 1
    misfits = np.count_nonzero(~is_total & ~is_mean)
    return each[is_total].prod() * _MISFIT**misfits, 1.0 if misfits else each.prod()


def rounding(values: np.ndarray) -> float:
    """The unit of the last decimal place that the values use, or 0 if they use many."""
    places = (
        each for each in range(7) if (np.abs(values.round(each) - values) <= 1e-12 * np.abs(values)).all()
    )
    return 10.0 ** -next(places, np.inf)
