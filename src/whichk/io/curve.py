"""Reads the points of a curve from a file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whichk.compute.threads import Run
from whichk.io.files import open_file
from whichk.io.memory import SparseTable
from whichk.io.numbers.reading import first_few, read_numbers
from whichk.io.table import ReadOptions
from whichk.words import count, listing


@dataclass(frozen=True)
class Points:
    x_name: str
    y_name: str
    x: np.ndarray
    y: np.ndarray
    notes: list[str]


def read_curve(path: Path, x_name: str | None, y_name: str | None, options: ReadOptions) -> Points:
    table = open_file(path, options)
    if isinstance(table, SparseTable):
        raise ValueError(f"{table.source} is a sparse matrix, not a curve. Give columns of x and y.")
    asked = [None if name is None else table.find([name])[0] for name in (x_name, y_name)]
    numbers = read_numbers(table, list(table.kinds), Run(), options.decimal)
    names = [name for name in numbers.names if numbers.facts[name].low <= numbers.facts[name].high]
    if not names:
        raise ValueError(f"{table.source} has no rows of numbers. Give columns of x and y.")
    values = numbers.take(names, np.arange(numbers.matrix.shape[0]), Run())
    columns = dict(zip(names, values.T, strict=True))
    if len(values) == 1 and not any(asked):  # one line of values
        columns = {"y": values[0]}
    x_name, y_name = _axes(list(columns), asked[0], asked[1], "col1" if table.named else None)
    y = columns[y_name]
    x = np.arange(1.0, len(y) + 1) if x_name is None else columns[x_name]
    complete = ~np.isnan(x + y)
    notes = table.notes + first_few(numbers.notes, [x_name or "", y_name])
    if not complete.all():
        notes.append(f"Skipped {count(int((~complete).sum()), 'point')} with a missing value.")
    x, y = x[complete], y[complete]
    whole = (x == np.rint(x)).all() and (np.abs(x) < 2**53).all()
    return Points(x_name or "position", y_name, x.astype(int) if whole else x, y, notes)


def _axes(names: list[str], x: str | None, y: str | None, row_names: str | None) -> tuple[str | None, str]:
    free = [name for name in names if name not in (x, y) and (name != row_names or len(names) <= 2)]
    needed = (x is None) + (y is None)
    if (needed and not (0 < len(free) <= needed or (y and not free))) or {x, y} - {None, *names}:
        raise ValueError(
            f"Name the curve's columns with --x and --y. Those that hold numbers: {listing(names)}."
        )
    y = y or free.pop()
    return x or next(iter(free), None), y
