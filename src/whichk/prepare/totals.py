"""Finds totals, subtotals and means among the rows of any table. The proof is in their numbers alone."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from math import prod

import numpy as np

from whichk.compute.threads import Run
from whichk.io.numbers.reading import Numbers
from whichk.io.numbers.scan import scanned
from whichk.prepare.summary import rounding
from whichk.words import count, listing

_FEWEST_SUMMED = 3
_CHANCE = 1e-5  # the most that an ordinary row may have of fitting as well
_MISFIT = 10  # how much a number that is neither total nor mean, such as a ratio, weakens the proof
_COLUMNS = 12
_LAST_ROWS = 8
_END_ROWS = 5000  # a longer table is searched throughout only if its ends, or its extremes, look the part
_MOST_ROWS = 5_000_000  # to search throughout
_LOOK_AHEAD = 500

Group = tuple[int, int]  # its first row, and the row after its last, which holds its total


def blank_totals(
    numbers: Numbers, measures: Sequence[str], run: Run, keeping: str | None = None
) -> tuple[tuple[int, ...], list[str]]:
    """Rows that sum up others keep their places, without values. Gives those rows, and a note on them."""
    if not len(rows := total_rows(numbers, measures, run)):
        return (), []
    places = numbers.places([name for name in numbers.readers if name != keeping])
    parts = numbers.matrix.parts.then(partial(_blanked, places), numbers.matrix.parts.within(rows))
    numbers.matrix, numbers.facts = scanned(parts, list(numbers.readers), run)
    note = f"Took no values from {count(len(rows), 'row')} of totals (row {listing(rows + 1)})."
    return tuple(rows.tolist()), [note]


def _blanked(places: list[int], part: np.ndarray, rows: np.ndarray) -> np.ndarray:
    part = part.copy(order="K")
    part[rows[:, None], places] = np.nan
    return part


def total_rows(numbers: Numbers, measures: Sequence[str], run: Run) -> np.ndarray:
    """The rising numbers of the rows that sum up others."""
    parts, facts = numbers.matrix.parts, numbers.facts
    n_rows, half = parts.n_rows, _END_ROWS // 2
    if not measures or n_rows <= _FEWEST_SUMMED or parts.shuffled:
        return np.empty(0, int)
    # A total adds a cell to each column that it sums up, and widens its range.
    names = sorted(measures, key=lambda n: (-facts[n].filled, facts[n].low - facts[n].high, n))[:_COLUMNS]
    places = np.arange(n_rows) if n_rows <= _END_ROWS else np.r_[:half, n_rows - half : n_rows]
    ends = numbers.take(names, places, run)
    filled = np.flatnonzero(~np.isnan(ends).all(axis=1))
    closing = places[filled[_closing_rows(numbers, names, ends[filled], run)]]
    if n_rows <= _END_ROWS:
        return np.union1d(closing, _anywhere(ends))
    if not len(closing) and n_rows <= _MOST_ROWS and _looks_summed(numbers, names, ends):
        picked = parts.then(partial(np.take, indices=numbers.places(names), axis=1))
        return _anywhere(np.concatenate(list(picked.outcomes(run, "Reading"))))
    return closing


def _closing_rows(numbers: Numbers, names: Sequence[str], rows: np.ndarray, run: Run) -> list[int]:
    """Which of the last few `rows`, which end the table, hold the totals or the means of all those above."""
    first = max(_FEWEST_SUMMED, len(rows) - _LAST_ROWS)
    last = rows[first:]
    powers = np.nan_to_num(np.stack([~np.isnan(last), last, last**2], axis=1))
    facts = [numbers.facts[name] for name in names]
    above = np.array([(each.filled, each.total, each.squares) for each in facts]).T - powers.sum(axis=0)
    found = []
    for i, row in enumerate(last):
        total, mean = _chances(row, *above)
        # A row whose gaps were filled with means has their numbers too, but is seldom the only one.
        if total < _CHANCE or (mean < _CHANCE and _is_alone(numbers, names, row, run)):
            found.append(first + i)
        else:
            above += powers[i]
    return found


def _is_alone(numbers: Numbers, names: Sequence[str], row: np.ndarray, run: Run) -> bool:
    given = ~np.isnan(row)
    copies = partial(_copies, places=np.array(numbers.places(names))[given], row=row[given])
    return sum(numbers.matrix.parts.then(copies).outcomes(run, "Reading")) == 1


def _copies(part: np.ndarray, places: np.ndarray, row: np.ndarray) -> int:
    return int((part[:, places] == row).all(axis=1).sum())


def _anywhere(rows: np.ndarray) -> np.ndarray:
    filled = np.flatnonzero(~np.isnan(rows).all(axis=1))
    for order in (filled, filled[::-1]):  # a pivot table puts each total above its rows
        if found := _subtotals(rows[order]):
            return np.sort(order[found])
    return filled[_grand_total(rows[filled])] if len(filled) else filled


def _looks_summed(numbers: Numbers, names: Sequence[str], ends: np.ndarray) -> bool:
    n_rows, half = numbers.matrix.parts.n_rows, len(ends) // 2
    largest = np.array([max(numbers.facts[name].high, -numbers.facts[name].low) for name in names])
    usual = np.sort(np.abs(np.nan_to_num(ends)), axis=0)[:-10].mean(axis=0)
    if 2 * np.count_nonzero(largest > usual * n_rows / 10) >= len(names):
        return True
    for rows in (ends[:half], ends[: half - 1 : -1]):
        end = _group_end(rows, 0, _units(rows), len(rows))
        if end and _chance(rows[end], rows[:end]) < 0.01:
            return True
    return False


def _grand_total(rows: np.ndarray) -> list[int]:
    """The row that sums up all the others, wherever sorting has put it."""
    sizes = np.abs(np.nan_to_num(rows))
    row = int((sizes / sizes.max(axis=0).clip(1e-300)).sum(axis=1).argmax())
    return [row] if _chance(rows[row], np.delete(rows, row, axis=0)) < _CHANCE / 10 else []


def _subtotals(rows: np.ndarray) -> list[int]:
    """The totals, if the whole table falls into groups that each end in theirs."""
    units, start, lone = _units(rows), 0, 0
    groups: list[Group] = []
    higher: list[int] = []
    running = np.zeros((2, len(rows) + 1, rows.shape[1]))  # sums and counts of the rows before each group
    while start < len(rows):
        # A total of groups reaches back to the start of an earlier one, or of the table.
        first = running[:, len(groups), None]
        since = first - running[:, : max(len(groups) - 1, 0)][:, -_LOOK_AHEAD:]
        if groups and any(_fits(rows[start], sums, counts, units).any() for sums, counts in (since, first)):
            higher.append(start)
            start += 1
            continue
        repeated = start + 1 < len(rows) and _is_copy(rows[start + 1], rows[start])
        end = _group_end(rows, start, units, _LOOK_AHEAD if repeated else len(rows))
        lone += not end
        if not end and (not repeated or 2 * lone > len(groups) + 20):
            return []
        groups.append((start, end := end or start + 1))
        own = [np.nansum(rows[start:end], axis=0), np.full(rows.shape[1], end - start)]
        running[:, len(groups)], start = running[:, len(groups) - 1] + own, end + 1
    # Each row of a group had its chance to end it.
    proofs = [3 * (b - a) * _chance(rows[b], rows[a:b]) for a, b in groups if b - a > 2][:40]
    return [end for _, end in groups] + higher if prod(proofs) < _CHANCE else []


def _group_end(rows: np.ndarray, start: int, units: np.ndarray, most: int) -> int | None:
    """The first row that sums up those from `start`, of which there are two or more."""
    size = 64
    while True:
        window = rows[start : start + size]
        sums = np.nancumsum(window, axis=0)[1:-1]
        fits = _fits(window[2:], sums, np.arange(2, len(window))[:, None], units)
        if fits.any():
            return start + 2 + int(fits.argmax())
        if size >= min(most, len(rows) - start):
            return None
        size *= 8


def _fits(totals: np.ndarray, sums: np.ndarray, counts: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Whether half of the numbers given are these sums, and at least two. The rest may be means or ratios."""
    sizes = np.abs(totals)
    slack = np.minimum(units * np.sqrt(counts), 0.005 * sizes) + 1e-7 * sizes
    given = np.count_nonzero(sizes > 0, axis=-1)
    matches = np.count_nonzero((np.abs(totals - sums) <= slack) & (sizes > 0), axis=-1)
    return (2 * matches >= given) & (matches >= np.clip(given, 1, 2))


def _is_copy(total: np.ndarray, row: np.ndarray) -> bool:
    return bool(((total == row) | np.isnan(total)).all())


def _units(rows: np.ndarray) -> np.ndarray:
    return np.array([rounding(column[~np.isnan(column)]) for column in rows[:200].T])


def _chance(total: np.ndarray, rows: np.ndarray) -> float:
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    return _chances(total, counts, np.nansum(rows, axis=0), np.nansum(rows**2, axis=0))[0]


def _chances(row: np.ndarray, n: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> tuple[float, float]:
    """About how likely an ordinary row is to match totals so well, and totals or means throughout."""
    given = ~np.isnan(row) & (n >= _FEWEST_SUMMED)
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
