"""Reads columns of a table as one matrix of numbers, and notes what each column holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import MOST_LEVELS, Levels, Reader
from whichk.io.table import LocalTable, Table, TextCounts, example_rows
from whichk.rows.base import LARGEST_VALUE
from whichk.rows.parts import Parts
from whichk.rows.streamed import Matrix
from whichk.words import listing

_SHOWN_ROWS = 4
_SEARCHED_PARTS = 8  # for examples of cells that are no numbers


@dataclass(frozen=True)
class Facts:
    """What one column of numbers holds, over all its rows. Only `misfit_rows` depends on their order."""

    n_rows: int
    low: float
    high: float
    levels: Counter[float] | None  # the rows with each value, if the values are few
    filled: int  # the rows that have a number
    misfits: int  # cells that are no usable number; in a table, values too large to square mark missing data
    misfit_rows: tuple[int, ...]  # the first few
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, column: np.ndarray) -> "Facts":
        n_rows, misfits = len(column), np.empty(0, int)
        low, high = np.fmin.reduce(column, initial=np.nan), np.fmax.reduce(column, initial=np.nan)
        if max(-low, high) > LARGEST_VALUE:
            misfits = np.flatnonzero(np.abs(column) > LARGEST_VALUE)
            column = np.delete(column, misfits)
            low, high = np.fmin.reduce(column, initial=np.nan), np.fmax.reduce(column, initial=np.nan)
        gaps = np.isnan(column)
        levels, present = None, column[~gaps] if gaps.any() else column
        if len(np.unique(column[:200])) <= MOST_LEVELS + 1:
            values, rows = np.unique_counts(present)
            if len(values) <= MOST_LEVELS:
                levels = Counter(dict(zip(values.tolist(), rows.tolist(), strict=True)))
        return cls(
            n_rows,
            float(low),
            float(high),
            levels,
            len(present),
            len(misfits),
            tuple(misfits[:_SHOWN_ROWS].tolist()),
            float(present.sum()),
            float(np.einsum("i,i->", present, present)),
        )

    def merged(self, later: "Facts") -> "Facts":
        return Facts(
            self.n_rows + later.n_rows,
            float(np.fmin(self.low, later.low)),
            float(np.fmax(self.high, later.high)),
            None if self.levels is None or later.levels is None else _few(self.levels + later.levels),
            self.filled + later.filled,
            self.misfits + later.misfits,
            (*self.misfit_rows, *(self.n_rows + row for row in later.misfit_rows))[:_SHOWN_ROWS],
            self.total + later.total,
            self.squares + later.squares,
        )


def scanned(parts: Parts, names: Sequence[str], run: Run) -> tuple[Matrix, dict[str, Facts]]:
    """The parts as a matrix whose sizes are known, and the facts of its columns."""
    sizes, facts = parts.then(_scan).fold(_merged_scans, run, "Reading")
    return Matrix(replace(parts, sizes=sizes), len(names)), dict(zip(names, facts, strict=True))


def count_texts(table: Table, names: Sequence[str], run: Run) -> dict[str, TextCounts]:
    """The commonest texts of each of these columns, over all the rows."""
    if not names:
        return {}
    limit = max(example_rows(len(names)), 2 * MOST_LEVELS)
    parts = table.parts.then(partial(_count_part, names=names, limit=limit))
    return dict(zip(names, parts.fold(partial(_merged_counts, limit=limit), run, "Counting"), strict=True))


def find_misfits(
    table: Table, readers: Mapping[str, Reader], matrix: Matrix, facts: Mapping[str, Facts], run: Run
) -> dict[str, list[str]]:
    """Some of the cells that could not be read, for each column that has any."""
    if not (readers := {name: readers[name] for name in facts if facts[name].misfits}):
        return {}
    rows = [row for name in readers for row in facts[name].misfit_rows]
    holding = np.unique(np.searchsorted(matrix.parts.starts, rows, "right") - 1)[:_SEARCHED_PARTS]
    parts = table.parts.only(holding).then(partial(_misfits_of_part, readers=readers))
    found = list(parts.outcomes(run, "Reading"))
    cells = {name: sorted({cell for part in found for cell in part.get(name, [])}) for name in readers}
    return {name: own or [f"beyond {LARGEST_VALUE:g}"] for name, own in cells.items()}


def _few(levels: Counter[float]) -> Counter[float] | None:
    return levels if len(levels) <= MOST_LEVELS else None


def _scan(values: np.ndarray) -> tuple[list[int], list[Facts]]:
    return [len(values)], [Facts.of(column) for column in values.T]


def _merged_scans(first: tuple[list, list], second: tuple[list, list]) -> tuple[list[int], list[Facts]]:
    return first[0] + second[0], list(map(Facts.merged, first[1], second[1]))


def _merged_counts(first: list[TextCounts], second: list[TextCounts], limit: int) -> list[TextCounts]:
    return [
        TextCounts.of(a.rows + b.rows, a.total + b.total, limit) for a, b in zip(first, second, strict=True)
    ]


def _own_names(part: LocalTable, names: Sequence[str]) -> list[str]:
    """The part's spelling of each name. A part without rows may lack columns, and then gives no names."""
    if missing := [name for name in names if not part.match(name)]:
        if not part.texts(next(iter(part.kinds))):
            return []
        raise ValueError(f"{part.source} lacks {listing(missing)}. All parts must have the same columns.")
    return [str(part.match(name)) for name in names]


def read_part(part: LocalTable, readers: Mapping[str, Reader], width: int | None = None) -> np.ndarray:
    """A cell that cannot be read is infinite. A part with more columns than `width` is refused."""
    if width and len(part.kinds) > width:
        raise ValueError(
            f"{part.source} has more columns than the first part: {listing(part.kinds, 20)}. "
            "All parts must have the same columns, unless you name some with --columns."
        )
    own = _own_names(part, list(readers))
    if not own:
        return np.empty((0, len(readers)))
    values = part.read(dict(zip(own, readers.values(), strict=True)))
    for place, (name, reader) in enumerate(zip(own, readers.values(), strict=True)):
        if isinstance(reader, Levels) and part.kinds[name] == "number":
            values[:, place] = reader.of_numbers(values[:, place])
    return values


def _count_part(part: LocalTable, names: Sequence[str], limit: int) -> list[TextCounts]:
    own = _own_names(part, names)
    return list(part.count(own, limit).values()) if own else [TextCounts.of({}, 0, limit)] * len(names)


def _misfits_of_part(part: LocalTable, readers: Mapping[str, Reader]) -> dict[str, list[str]]:
    own = dict(zip(_own_names(part, list(readers)), readers, strict=True))
    texts = {name: readers[given] for name, given in own.items() if part.kinds[name] == "text"}
    return {own[name]: cells for name, cells in (part.misfits(texts) if texts else {}).items()}
