"""Reads a table's columns as numbers, and says what it had to assume or could not read."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from whichk.compute.threads import Run
from whichk.io import spelling
from whichk.io.levels import MOST_LEVELS, Levels, Reader, is_none, level_key, says_no_answer, says_unsure
from whichk.io.numbers.scan import Facts, count_texts, find_misfits, read_part, scanned
from whichk.io.numbers.words import common_levels, listed_options, numbered
from whichk.io.spelling import Spelling
from whichk.io.table import Table, TextCounts
from whichk.rows.base import LARGEST_VALUE
from whichk.rows.parts import HeldParts
from whichk.rows.streamed import Matrix, pick
from whichk.words import Quoting, count, listing, shorten

Form = Literal["numbers", "levels", "ticks"]

_NO_COLUMNS = Matrix(HeldParts([np.empty((0, 0))], [0]), 0)
_HINTS = 100  # distinct cells among a column's leading ones
_is_whole = re.compile(r"0|[-+]?[1-9][0-9]*").fullmatch


@dataclass
class Numbers:
    """The columns of a table as numbers. Words are read too, as mere numbers for their levels."""

    readers: dict[str, Reader]
    counts: dict[str, TextCounts]  # of each column that holds more than plain numbers
    decimal: str | None = None  # the table's decimal mark, where its cells prove one
    notes: dict[str, list[str]] = field(default_factory=dict)  # by column
    facts: dict[str, Facts] = field(default_factory=dict)
    matrix: Matrix = _NO_COLUMNS  # a column for each of `readers`, with NaN where there is no number

    @property
    def names(self) -> list[str]:
        """The columns that hold numbers."""
        return [name for name, reader in self.readers.items() if isinstance(reader, Spelling)]

    def places(self, names: Sequence[str]) -> list[int]:
        place = {name: i for i, name in enumerate(self.readers)}
        return [place[name] for name in names]

    def take(self, names: Sequence[str], rows: np.ndarray, run: Run) -> np.ndarray:
        """These columns of some rising rows."""
        return np.concatenate(pick(self.matrix.parts, rows, partial(_cells, self.places(names)), run))


def first_few(notes: Mapping[str, list[str]], names: Sequence[str], limit: int = 4) -> list[str]:
    """The notes on the first of these columns, and the names of the others that have any."""
    noted = [name for name in names if name in notes]
    more = [f"The like goes for {listing(noted[limit:])}."] if noted[limit:] else []
    return [note for name in noted[:limit] for note in notes[name]] + more


def read_numbers(
    table: Table,
    names: Sequence[str],
    run: Run,
    decimal: str | None = None,
    *,
    forms: Mapping[str, Form] | None = None,
    missing: Mapping[str, Collection[str]] | None = None,
    usual: str | None = None,
    known: Mapping[str, Reader] | None = None,
    alike: bool = False,
) -> Numbers:
    """`decimal`, the `forms` of some columns and their `missing` words for "no answer" are the user's say.

    For new rows, a model gives its `usual` mark, which settles only what the cells leave open, and the
    readers that it has `known`. Where the parts must be `alike`, a column that only later ones have is
    refused rather than passed over.
    """
    forms, missing, known = forms or {}, missing or {}, known or {}
    leading = table.examples([name for name in names if table.kinds[name] == "text"])
    leading = {name: list(dict.fromkeys(own))[:_HINTS] for name, own in leading.items()}
    cells = {name: _filled(own) for name, own in leading.items()}
    # The leading cells are only a hint. Unless every row bears it out, the column's counts decide.
    doubtful = [name for name in leading if name in known or not _settles(leading[name], table.delimiter)]
    doubtful += [name for name in names if table.kinds[name] == "date"]
    readers = {name: known.get(name, None if table.kinds[name] == "nested" else Spelling()) for name in names}
    counts: dict[str, TextCounts] = {}
    odd_cells: dict[str, list[str]] = {}
    while True:
        counts |= count_texts(table, [name for name in doubtful if name not in counts], run)
        for name in doubtful:
            cells[name] = _filled([*counts[name].rows, *odd_cells.get(name, [])])
            if name not in known:
                words = missing.get(name, ())
                readers[name] = _reader(table, name, counts[name], cells[name], forms.get(name), words)
            elif isinstance(levels := known[name], Levels):
                readers[name] = levels.spelled(counts[name].rows)
        numbers = Numbers({name: reader for name, reader in readers.items() if reader}, counts)
        _spell(numbers, table, cells, decimal, usual)
        if not numbers.readers:
            return numbers
        read = partial(read_part, readers=numbers.readers, width=len(table.kinds) if alike else None)
        numbers.matrix, numbers.facts = scanned(table.parts.then(read).kept(), list(numbers.readers), run)
        misfits = find_misfits(table, numbers.readers, numbers.matrix, numbers.facts, run)
        # Read again, once for each column, if the hint failed or a rare way of writing numbers turned up.
        doubtful = [
            name
            for name, found in misfits.items()
            if name in leading and name not in odd_cells
            if name not in counts or any(map(spelling.is_number, found))
        ]
        if not doubtful:
            break
        odd_cells |= {name: misfits[name] for name in doubtful}
    for name, found in misfits.items():
        _note_misfits(numbers, name, found)
    if misfits:
        numbers.matrix = numbers.matrix.then(_without_misfits)
    return numbers


def _cells(places: list[int], part: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return part[rows[:, None], places]


def _without_misfits(part: np.ndarray) -> np.ndarray:
    return np.where(np.abs(part) > LARGEST_VALUE, np.nan, part)


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if not spelling.is_missing(cell)]


def _settles(leading: list[str], delimiter: str | None) -> bool:
    """Whether these are plain numbers that could not be read another way."""
    cells = _filled(leading)
    if not cells or spelling.are_padded(cells) or any(map(is_none, leading)):
        return False
    if not spelling.are_plain(cells):
        commas = spelling.are_plain(cell.replace(",", ".") for cell in cells)
        return commas and spelling.proven_mark(cells) == ","
    return delimiter == "," or not any("." in cell for cell in cells) or spelling.proven_mark(cells) == "."


def _reader(
    table: Table, name: str, counts: TextCounts, cells: list[str], form: Form | None, missing: Collection[str]
) -> Reader | None:
    """How a column that was counted is read. None for one that has neither numbers nor levels."""
    kind, declared = table.kinds[name], table.declared.get(name)
    if declared and declared.order:
        return numbered(declared.order, [*declared.order, *counts.rows])
    words = spelling.non_numbers(cells)
    meant = {
        text: rows
        for text, rows in counts.rows.items()
        if (text.strip() in words or is_none(text))
        and not (says_no_answer(text) or says_unsure(text) or level_key(text) in missing)
    }
    if form == "numbers" and (not meant or len(words) < len(set(cells))):
        return Spelling()
    if kind == "text" and not _has_levels(counts, cells, words, meant) and _are_numbers(counts, cells, words):
        return Spelling()
    ticks = listed_options(counts, form == "ticks" and len(meant) > 2) if form != "levels" else None
    return ticks or common_levels(counts, form == "levels")


def _has_levels(counts: TextCounts, cells: list[str], words: set[str], meant: dict[str, int]) -> bool:
    """Whether a few numbers stand beside words that may be answers too, as in "Studio", 1, 2."""
    if not meant or not counts.complete or len(counts.rows) >= MOST_LEVELS:
        return False
    return 10 * sum(meant.values()) > counts.total or spelling.are_plain(set(cells) - words)


def _are_numbers(counts: TextCounts, cells: list[str], words: set[str]) -> bool:
    """Whether a column is numbers in one unit, but for a few different words."""
    distinct = len(set(cells))
    if len(words) > max(2, distinct // 20) or 0 < len(words) == distinct:
        return False
    rows = sum(n for text, n in counts.rows.items() if text.strip() in words)
    return 2 * rows < counts.total or distinct > 3 * len(words) + 10 or not words


def _spell(
    numbers: Numbers, table: Table, cells: dict[str, list[str]], decimal: str | None, usual: str | None
) -> None:
    """Work out how each column of text writes its numbers."""
    names = [name for name in cells if isinstance(numbers.readers.get(name), Spelling)]
    proven = {name: decimal or _proven_mark(cells[name], table.delimiter) for name in names}
    marks = set(proven.values()) - {None}
    common = numbers.decimal = marks.pop() if len(marks) == 1 else None
    for name in names:
        mark = proven[name] or (common if table.delimiter != "," else None)
        if mark is None and (cell := spelling.two_way_cell(cells[name])):
            mark = common if "," in cell and common else _likely_mark(cell, table.delimiter, usual)
            if "," in cell or table.delimiter == ";":
                numbers.notes[name] = [_two_way_note(name, cell, mark)]
        reader = spelling.spelling_of(cells[name], mark or ".")
        whole = name not in numbers.counts and all(map(_is_whole, cells[name]))
        numbers.readers[name] = replace(reader, whole=whole)


def _proven_mark(cells: list[str], delimiter: str | None) -> str | None:
    """In a workbook or between commas, 1.125 beside whole numbers is no proof of a thousands point."""
    if delimiter in (",", None) and spelling.are_plain(cells):
        return spelling.proven_mark(cells)
    return spelling.decimal_mark(cells)


def _likely_mark(cell: str, delimiter: str | None, usual: str | None) -> str:
    """Semicolons separate fields where the comma is the decimal mark."""
    if usual and ("," in cell or delimiter == ";"):
        return usual
    return "," if "," in cell and delimiter == ";" else "."


def _two_way_note(name: str, cell: str, mark: str) -> str:
    reading = "a decimal mark" if mark in cell else "a thousands mark"
    other = spelling.other_mark(mark)
    ending = f"in {name} is ambiguous: took it to have {reading}. If not, use --decimal '{other}'."
    return Quoting(f"{cell!r} {ending}", f"A number {ending}")


def _note_misfits(numbers: Numbers, name: str, cells: list[str]) -> None:
    facts = numbers.facts[name]
    taken = f"Took {count(facts.misfits, 'cell')} of {name} for missing, as no usable number"
    examples = listing((repr(shorten(cell, 24)) for cell in cells), 2)
    rows = f"(row {listing(row + 1 for row in facts.misfit_rows)}{', …' if facts.misfits > 4 else ''})"
    numbers.notes.setdefault(name, []).append(Quoting(f"{taken}: {examples} {rows}.", f"{taken}."))
