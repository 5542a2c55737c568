"""Reads a table's columns as numbers, and says what it had to assume or could not read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from whichk.compute.threads import Run
from whichk.io import spelling
from whichk.io.numbers import levels
from whichk.io.numbers.scan import Facts, count_texts, find_misfits, read_matrix, scanned
from whichk.io.spelling import Levels, Reader, Spelling
from whichk.io.table import Table, TextCounts
from whichk.rows.base import LARGEST_VALUE
from whichk.rows.streamed import Matrix
from whichk.words import Quoting, count, listing, shorten


@dataclass
class Numbers:
    """The columns of a table as numbers. Categories are read too, as the numbers of their levels."""

    readers: dict[str, Reader]
    others: dict[
        str, str
    ]  # for each column that is not numbers: "text", "id", "date", "constant" or "nested"
    counts: dict[str, TextCounts]  # of each column that holds more than plain numbers
    padded: set[str] = field(default_factory=set)  # columns of codes such as 0042
    decimal: str | None = None  # the table's decimal mark, where its cells prove one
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

    def blank(self, rows: np.ndarray, names: Sequence[str], run: Run) -> None:
        """Empties these columns of some rising rows."""
        parts = self.matrix.parts
        parts = parts.then(partial(_blanked, places=self.places(names)), parts.within(rows))
        self.matrix, self.facts = scanned(parts, list(self.readers), run)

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
    missing: Collection[str] = (),
    usual: str | None = None,
    known: Mapping[str, Levels] | None = None,
    alike: bool = False,
) -> Numbers:
    """`decimal` is the user's word, and `missing` lists further words for "no answer".

    For new rows, a model gives its `usual` mark, which settles only what the cells leave open, and the
    levels that it has `known`. Any other column is then read if any of its cells is a number.
    """
    texts = [name for name in names if table.kinds[name] == "text" and name not in (known or {})]
    cells = {name: _filled(leading) for name, leading in table.examples(texts).items()}
    # The leading cells are only a hint. Unless every row bears it out, the column's counts decide.
    doubtful = [name for name in texts if not _settles(cells[name], table.delimiter)]
    doubtful += [name for name in names if table.kinds[name] == "date"]
    counts: dict[str, TextCounts] = {}
    odd_cells: dict[str, list[str]] = {}
    while True:
        counts |= count_texts(table, doubtful, run)
        cells |= {name: _filled([*_typical(counts[name]), *odd_cells.get(name, [])]) for name in doubtful}
        numbers = _plan(table, names, cells, counts, missing, known)
        _spell(numbers, table, cells, decimal, usual)
        if not numbers.readers:
            return numbers
        numbers.matrix, numbers.facts = read_matrix(table, numbers.readers, run, alike)
        misfits = _misfits(table, numbers, run)
        # Read again, once for each column, if the hint failed or a rare way of writing numbers turned up.
        doubtful = [
            name
            for name, found in misfits.items()
            if name in texts
            and name not in odd_cells
            and (name not in counts or any(map(spelling.is_number, found)))
        ]
        if not doubtful:
            break
        odd_cells |= {name: misfits[name] for name in doubtful}
    for name, found in misfits.items():
        _note_misfits(numbers, name, found, lenient=known is not None)
    return numbers


def _blanked(part: np.ndarray, rows: np.ndarray, places: list[int]) -> np.ndarray:
    part = part.copy(order="K")
    part[rows[:, None], places] = np.nan
    return part


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if not spelling.is_missing(cell)]


def _typical(counts: TextCounts) -> list[str]:
    """The counted texts, each repeated a few times at most."""
    return [text for text, rows in counts.rows.items() for _ in range(min(rows, 5))]


def _settles(cells: list[str], delimiter: str | None) -> bool:
    """Whether these are plain numbers that could not be read another way."""
    if not cells or spelling.are_padded(cells):
        return False
    if spelling.are_plain(cells):
        return (
            delimiter == "," or not any("." in cell for cell in cells) or spelling.proven_mark(cells) == "."
        )
    return spelling.are_plain(cell.replace(",", ".") for cell in cells) and spelling.proven_mark(cells) == ","


def _plan(
    table: Table,
    names: Sequence[str],
    cells: dict[str, list[str]],
    counts: dict[str, TextCounts],
    missing: Collection[str],
    known: Mapping[str, Levels] | None,
) -> Numbers:
    """Which columns are numbers, which have levels, and which are neither."""
    others: dict[str, str] = {
        name: kind for name in names if (kind := table.kinds[name]) in ("date", "nested")
    }
    answers = {name: levels.answers(counts[name], missing) for name in counts if name not in others}
    ordered = {name: levels.in_order(each.order) for name, each in table.declared.items() if each.order}
    if known is None:
        flags = {name: flag for name, texts in answers.items() if (flag := levels.yes_or_no(texts))}
        known = (
            levels.ratings({name: texts for name, texts in answers.items() if counts[name].complete})
            | flags
            | ordered
        )
        words = [
            name
            for name in answers
            if name not in known and not _are_numbers(counts[name], cells[name], answers[name])
        ]
    else:
        words = [name for name in answers if answers[name] and not any(map(spelling.is_number, cells[name]))]
        known = {name: flag for name in words if (flag := levels.yes_or_no(answers[name]))} | dict(known)
    others |= {name: _kind_of_text(counts[name], cells[name]) for name in words if name not in known}
    nominal = {
        name: levels.categories(counts[name], missing) for name in others if others[name] in ("text", "date")
    }
    readers = {name: nominal.get(name) if name in others else known.get(name, Spelling()) for name in names}
    return Numbers({name: reader for name, reader in readers.items() if reader}, others, counts)


def _are_numbers(counts: TextCounts, cells: list[str], answers: list[str]) -> bool:
    """Whether a column is numbers in one unit, but for a few different words."""
    words, distinct = spelling.non_numbers(cells), len(set(cells))
    if len(words) > max(2, distinct // 20) or 0 < len(words) == distinct:
        return False
    meant = [counts.rows[text] for text in answers if text.strip() in words]
    if 3 * len(meant) >= distinct and 10 * sum(meant) > counts.total:  # a category, such as S, M, 2XL, 3XL
        return False
    rows = sum(n for text, n in counts.rows.items() if text.strip() in words)
    return 2 * rows < counts.total or distinct > 3 * len(words) + 10 or not words


def _kind_of_text(counts: TextCounts, cells: list[str]) -> str:
    if len(counts.rows) == 1 and counts.total > 1:
        return "constant"
    if spelling.are_dates(cells):
        return "date"
    return "id" if len(set(cells)) == len(cells) > 2 else "text"


def _spell(
    numbers: Numbers, table: Table, cells: dict[str, list[str]], decimal: str | None, usual: str | None
) -> None:
    """Work out how each column of text writes its numbers."""
    names = [name for name in cells if isinstance(numbers.readers.get(name), Spelling)]
    proven = {name: decimal or spelling.decimal_mark(cells[name]) for name in names}
    marks = set(proven.values()) - {None}
    common = numbers.decimal = marks.pop() if len(marks) == 1 else None
    for name in names:
        mark = proven[name] or (common if table.delimiter != "," else None)
        if mark is None and (cell := spelling.two_way_cell(cells[name])):
            mark = common if "," in cell and common else _likely_mark(cell, table.delimiter, usual)
            if "," in cell or table.delimiter == ";":
                numbers.notes[name] = [_two_way_note(name, cell, mark)]
        reader = spelling.spelling_of(cells[name], mark or ".")
        whole = name not in numbers.counts and all(
            cell.isdigit() and (cell[0] != "0" or cell == "0") for cell in cells[name]
        )
        numbers.readers[name] = replace(reader, whole=whole)
        numbers.padded |= {name} if spelling.are_padded(cells[name]) else set()


def _likely_mark(cell: str, delimiter: str | None, usual: str | None) -> str:
    """Semicolons separate fields where the comma is the decimal mark."""
    if usual and ("," in cell or delimiter == ";"):
        return usual
    return "," if "," in cell and delimiter == ";" else "."


def _two_way_note(name: str, cell: str, mark: str) -> str:
    reading = "a decimal mark" if mark in cell else "a thousands mark"
    other = "," if mark == "." else "."
    ending = f"in {name} is ambiguous: took it to have {reading}. If not, use --decimal '{other}'."
    return Quoting(f"{cell!r} {ending}", f"A number {ending}")


def _misfits(table: Table, numbers: Numbers, run: Run) -> dict[str, list[str]]:
    """Some of the cells that could not be read, for each column that has any."""
    readers = {name: numbers.readers[name] for name, facts in numbers.facts.items() if facts.misfits}
    rows = [row for name in readers for row in numbers.facts[name].misfit_rows]
    found = find_misfits(table, readers, numbers.matrix, rows, run) if rows else {}
    return {name: cells or [f"beyond {LARGEST_VALUE:g}"] for name, cells in found.items()}


def _note_misfits(numbers: Numbers, name: str, cells: list[str], lenient: bool) -> None:
    facts = numbers.facts[name]
    if facts.misfits > facts.filled and len(cells) > 2 and not lenient:
        numbers.others[name] = "text"
    taken = f"Took {count(facts.misfits, 'cell')} of {name} for missing, as no usable number"
    examples = listing((repr(shorten(cell, 24)) for cell in cells), 2)
    rows = f"(row {listing(row + 1 for row in facts.misfit_rows)}{', …' if facts.misfits > 4 else ''})"
    numbers.notes.setdefault(name, []).append(Quoting(f"{taken}: {examples} {rows}.", f"{taken}."))
