"""Finds rows of totals or means under a table. The proof is in their numbers, whatever they are called."""

from collections.abc import Sequence

import numpy as np

from whichk.io.readers.layout import Row
from whichk.io.spelling import Spelling, decimal_mark, is_missing, is_number, literal, spelling_of
from whichk.io.sql import Database
from whichk.io.sums import CHANCE, FEWEST_SUMMED, chances

LAST_ROWS = 8
SAMPLE_ROWS = 1000
_COLUMNS = 12


def find_totals(
    database: Database,
    scan: str,
    last: Sequence[Row],
    sample: Sequence[Row],
    *,
    large: bool,
    decimal: str | None,
) -> list[int]:
    """Which of the `last` rows of `scan` sum up the rows above, with any rows without numbers below them.

    `sample` holds rows from all over the table. A `large` one is read only if a last row looks the part.
    """
    spellings = _spellings([*sample, *last], decimal)
    if not spellings:
        return []
    values = _numbers(database, last, spellings)
    if large and not _any_suspect(values, _numbers(database, sample, spellings)):
        return []
    parsed = [f"{_finite(spelling, f'c{j}')} AS x{j}" for j, spelling in spellings.items()]
    numbers = f"SELECT {', '.join(parsed)} FROM {scan}"
    cells = [f"x{j}" for j in spellings]
    sums = ", ".join(f"count({x}), fsum({x}), sum({x} * {x})" for x in cells)
    [(n_rows, *found)] = database.rows(f"SELECT count(coalesce({', '.join(cells)})), {sums} FROM ({numbers})")
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    judged = filled[max(0, len(filled) - n_rows + FEWEST_SUMMED) :]
    powers = np.nan_to_num(np.stack([values == values, values, values**2], axis=1))
    above = np.nan_to_num(np.array(found, float)).reshape(-1, 3).T - powers[judged].sum(axis=0)
    totals = []
    for i in judged.tolist():
        total, mean = chances(values[i], *above)
        # A row whose gaps were filled with means has their numbers too, but is seldom the only one.
        if total < CHANCE or (mean < CHANCE and _is_alone(database, numbers, cells, values[i])):
            totals.append(i)
        else:
            above += powers[i]
    return [*totals, *range(totals[-1] + 1, len(last))] if totals and totals[-1] == filled[-1] else totals


def _is_alone(database: Database, numbers: str, cells: Sequence[str], row: np.ndarray) -> bool:
    same = [
        f"{x} = '{value!r}'::DOUBLE" for x, value in zip(cells, row.tolist(), strict=True) if value == value
    ]
    return database.rows(f"SELECT count(*) FROM ({numbers}) WHERE {' AND '.join(same)}") == [(1,)]


def _any_suspect(values: np.ndarray, sample: np.ndarray) -> bool:
    """Whether a row has a number far beyond the others, or none but numbers near their means."""
    columns = np.ma.masked_invalid(sample)
    distance = np.abs(np.ma.masked_invalid(values) - columns.mean(axis=0))
    far = distance > 3 * np.abs(columns - columns.mean(axis=0)).max(axis=0)
    return bool(far.any() or (distance <= 0.15 * columns.std(axis=0)).all(axis=1).any())


def _spellings(rows: Sequence[Row], decimal: str | None) -> dict[int, Spelling]:
    """Those of the first few columns of numbers."""
    columns: dict[int, list[str]] = {}
    rows = rows[-50 - LAST_ROWS :]
    for j in range(min(map(len, filter(None, rows[:-LAST_ROWS] or rows)), default=0)):
        cells = [row[j].strip() for row in rows if j < len(row) and not is_missing(row[j])]
        if 2 * sum(map(is_number, cells)) > len(cells):
            columns[j] = cells
        if len(columns) == _COLUMNS:
            break
    mark = decimal or decimal_mark([cell for cells in columns.values() for cell in cells]) or "."
    return {j: spelling_of(cells, mark) for j, cells in columns.items()}


def _numbers(database: Database, rows: Sequence[Row], spellings: dict[int, Spelling]) -> np.ndarray:
    values = np.full((len(rows), len(spellings)), np.nan)
    for spelling in set(spellings.values()) if rows else ():
        own = {place: j for place, j in enumerate(spellings) if spellings[j] == spelling}
        cells = [row[j].replace("\n", " ") if j < len(row) else "" for row in rows for j in own.values()]
        listed = literal("\n".join(cells).encode(errors="replace").decode())
        query = f"SELECT {_finite(spelling, 'x')} FROM unnest(string_split({listed}, chr(10))) AS t(x)"
        values[:, list(own)] = np.array(database.rows(query), float).reshape(len(rows), -1)
    return values


def _finite(spelling: Spelling, cell: str) -> str:
    """NULL for what is no number, or too large to square."""
    return f"list_filter([{spelling.parsed(cell)}], lambda v: abs(v) < 1e140)[1]"
