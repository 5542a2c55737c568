"""Reads a table's columns as numbers, and says what it had to assume or could not read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from whichk.compute.threads import Run
from whichk.io import spelling
from whichk.io.scan import MOST_LEVELS, Facts, count_texts, find_misfits, read_matrix
from whichk.io.spelling import Levels, Reader, level_key
from whichk.io.table import Table, TextCounts
from whichk.rows.base import LARGEST_VALUE
from whichk.rows.streamed import Matrix
from whichk.words import count, listing, shorten

_YES_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}


@dataclass
class Numbers:
    """The columns of a table as numbers. Texts of few values are read too, as the numbers of their levels."""

    readers: dict[str, Reader]
    others: dict[str, str]  # what each column holds that is not numbers
    padded: set[str]  # columns of codes such as 0042
    decimal: str | None  # the table's decimal mark, where its cells prove one
    notes: dict[str, list[str]] = field(default_factory=dict)  # by column
    facts: dict[str, Facts] = field(default_factory=dict)
    matrix: Matrix = field(init=False)  # a column for each of `readers`

    @property
    def names(self) -> list[str]:
        """The columns that hold numbers."""
        return [name for name in self.readers if name not in self.others]

    def places(self, names: Sequence[str]) -> list[int]:
        place = {name: i for i, name in enumerate(self.readers)}
        return [place[name] for name in names]

    def take(self, names: Sequence[str], rows: np.ndarray | None, run: Run) -> np.ndarray:
        """These columns of some rising rows, or of all, with NaN where there is no number."""
        rows = np.arange(self.matrix.parts.n_rows) if rows is None else rows
        values = (
            self.matrix.take(rows, run)[:, self.places(names)] if len(rows) else np.empty((0, len(names)))
        )
        return np.where(np.abs(values) > LARGEST_VALUE, np.nan, values)

    def notes_on(self, names: Sequence[str], limit: int = 4) -> list[str]:
        noted = [name for name in names if name in self.notes]
        more = [f"The like goes for {listing(noted[limit:])}."] if noted[limit:] else []
        return [note for name in noted[:limit] for note in self.notes[name]] + more


def read_numbers(
    table: Table,
    names: Sequence[str],
    run: Run,
    decimal: str | None = None,
    *,
    usual: str | None = None,
    lenient: bool = False,
) -> Numbers:
    """`decimal` is the user's word; `usual` settles only what the cells leave open.

    With `lenient`, a column is read if any of its cells is a number, as in a few new rows.
    """
    examples = table.examples([name for name in names if table.kinds[name] == "text"])
    cells = {
        name: [c.strip() for c in examples.get(name, []) if not spelling.is_missing(c)] for name in names
    }
    others = {name: kind for name in names if (kind := _not_numbers(table, name, cells[name], lenient))}
    cells = {name: cells[name] for name in names if name not in others}
    levels = {}
    for name, counts in count_texts(table, [n for n in others if others[n] in ("text", "date")], run).items():
        if found := _yes_or_no(counts):
            del others[name]
        elif len(counts.rows) == 1 and counts.total > 1:
            others[name] = "constant"
        levels[name] = found or _levels(counts)
    for _ in range(2):
        numbers = _spell(table, cells, others, decimal, usual)
        readers = numbers.readers | {name: found for name, found in levels.items() if found}
        numbers.readers = {name: readers[name] for name in names if name in readers}
        if not readers:
            return numbers
        numbers.matrix, numbers.facts = read_matrix(table, numbers.readers, run)
        misfits = _misfits(table, numbers, run)
        if not any(spelling.is_number(cell) for found in misfits.values() for cell in found):
            break
        # Later rows spell numbers in a way that the first rows did not show.
        cells = {name: cells[name] + [cell.strip() for cell in misfits.get(name, [])] for name in cells}
    for name, found_cells in misfits.items():
        _note_misfits(numbers, name, found_cells, lenient)
    return numbers


def _not_numbers(table: Table, name: str, cells: list[str], lenient: bool) -> str | None:
    kind = table.kinds[name]
    if kind != "text":
        return None if kind == "number" else kind
    if spelling.are_numbers(cells) or (lenient and any(map(spelling.is_number, cells))):
        return None
    if spelling.are_dates(cells):
        return "date"
    return "id" if len(set(cells)) == len(cells) > 2 else "text"


def _yes_or_no(counts: TextCounts) -> Levels | None:
    texts = [text for text in counts.rows if not spelling.is_missing(text)]
    if texts and all(level_key(text) in _YES_NO for text in texts):
        return Levels(tuple(texts), tuple(_YES_NO[level_key(text)] for text in texts))
    return None


def _levels(counts: TextCounts) -> Levels | None:
    """Numbers the texts of a column that has few of them, commonest first. "None" is an answer like any."""
    texts = [text for text in counts.rows if not spelling.is_missing(text) or level_key(text) == "none"]
    codes = {key: float(code) for code, key in enumerate(dict.fromkeys(map(level_key, texts)))}
    if counts.complete and 0 < len(codes) <= min(MOST_LEVELS, counts.total // 2):
        return Levels(tuple(texts), tuple(codes[level_key(text)] for text in texts))
    return None


def _spell(
    table: Table, cells: dict[str, list[str]], others: dict[str, str], decimal: str | None, usual: str | None
) -> Numbers:
    proven = {name: decimal or spelling.decimal_mark(cells[name]) for name in cells}
    marks = set(proven.values()) - {None}
    common = marks.pop() if len(marks) == 1 else None
    padded = {name for name in cells if spelling.are_padded(cells[name])}
    numbers = Numbers({}, others, padded, common)
    for name in cells:
        mark = proven[name] or (common if table.delimiter != "," else None)
        if mark is None and (cell := spelling.two_way_cell(cells[name])):
            mark = common if "," in cell and common else _likely_mark(cell, table.delimiter, usual)
            if "," in cell or table.delimiter == ";":
                numbers.notes[name] = [_two_way_note(name, cell, mark)]
        numbers.readers[name] = spelling.spelling_of(cells[name], mark or ".")
    return numbers


def _likely_mark(cell: str, delimiter: str | None, usual: str | None) -> str:
    """Semicolons separate fields where the comma is the decimal mark."""
    if usual and ("," in cell or delimiter == ";"):
        return usual
    return "," if "," in cell and delimiter == ";" else "."


def _two_way_note(name: str, cell: str, mark: str) -> str:
    reading = "a decimal mark" if mark in cell else "a thousands mark"
    other = "," if mark == "." else "."
    return f"{cell!r} in {name} is ambiguous: took it to have {reading}. If not, use --decimal '{other}'."


def _misfits(table: Table, numbers: Numbers, run: Run) -> dict[str, list[str]]:
    """Some of the cells that could not be read, for each column that has any."""
    readers = {name: numbers.readers[name] for name, facts in numbers.facts.items() if facts.misfits}
    rows = [row for name in readers for row in numbers.facts[name].misfit_rows]
    found = find_misfits(table, readers, numbers.matrix, rows, run) if rows else {}
    return {name: cells or [f"beyond {LARGEST_VALUE:g}"] for name, cells in found.items()}


def _note_misfits(numbers: Numbers, name: str, cells: list[str], lenient: bool) -> None:
    facts = numbers.facts[name]
    if 2 * facts.misfits > facts.n_rows and not lenient:
        numbers.others[name] = "text"
    numbers.notes.setdefault(name, []).append(
        f"Took {count(facts.misfits, 'cell')} of {name} for missing, as no usable number: "
        f"{listing((repr(shorten(cell, 24)) for cell in cells), 2)} "
        f"(row {listing(row + 1 for row in facts.misfit_rows)}{', …' if facts.misfits > 4 else ''})."
    )
