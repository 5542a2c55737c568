"""Finds the table in a grid of text. A line is left out only where it lacks the shape of the table's rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from whichk.io.readers.wording import Header, Row, export_header, is_wording, wording_in
from whichk.io.spelling import is_missing, is_number
from whichk.words import Quoting, count, shorten

HEAD_ROWS, TAIL_ROWS = 200, 30
_JUDGED_COLUMNS = 60
_SYMBOL = (
    r"(?:[kcmdnµμuMGTh]?(?:m|g|l|L|s|W|Wh|V|A|N|J|Pa|Hz|B|mol|bar|cal|t)|[°º]? ?[CFK]|[°%‰$€£¥1-]|deg ?[CF]?"
    r"|in|ft|mi|lbs?|oz|mph|rpm|psi|pp[mb]|dB|mmHg|bpm|sec|min|h|hr|d|yr|(?:second|minute|hour|day|year)s?"
    r"|USD|EUR|GBP|CHF|JPY|INR|pcs|count|percent)(?:\^?-?[23²³])?"
)
_is_unit = re.compile(rf"\[.{{1,12}}\]|\(?{_SYMBOL}(?:[/·* ]{_SYMBOL})*\)?").fullmatch


@dataclass(frozen=True)
class Layout:
    headers: list[str] | None
    width: int
    skip: int  # rows above the first data row, the header included
    footer: int  # rows below the last data row
    notes: list[str]
    wording: Row = field(default_factory=list)  # of each column's question, where the header has it


@dataclass(frozen=True)
class _Body:
    """What the data rows look like."""

    width: int
    filled: int
    numeric: list[int]

    def numbers(self, row: Row) -> list[str]:
        return [row[i] for i in self.numeric if i < len(row) and is_number(row[i])]

    def words(self, row: Row) -> list[str]:
        return [row[i] for i in self.numeric if i < len(row) and _is_word(row[i])]

    def is_full(self, row: Row) -> bool:
        return 2 * len(_filled(row)) > self.filled

    def is_data(self, row: Row) -> bool:
        return self.is_full(row) and len(self.numbers(row)) > len(self.words(row))


def find_layout(head: Sequence[Row], tail: Sequence[Row], header: bool | None) -> Layout:
    """`head` and `tail` are the grid's first and last rows; they may overlap. Some cell must be filled."""
    export = None if header is False else export_header(head)
    body = _describe(head[export.end - 1 :] if export else head)
    found, notes = (export, []) if export else _header(head, body, header)
    if found is None:
        skip = _preamble(head[: _first_data_row(head, body)], body)
        headers, above, wording = None, head[:skip], []
    else:
        headers, above, skip = _headers(found.names, head[found.end :], body), head[: found.start], found.end
        wording = [" ".join(cell.split()) for cell in found.wording or wording_in(headers)]
    if export:
        notes.append(f"Took {export.end - export.start} rows for the header.")
    footer = _footer(tail, body, head[skip:])
    notes += _skipped(above, "above") + _skipped(tail[len(tail) - footer :], "below")
    return Layout(headers, len(headers) if headers else body.width, skip, footer, notes, wording)


def _header(head: Sequence[Row], body: _Body, header: bool | None) -> tuple[Header | None, list[str]]:
    """The row of names, with any rows of units or wording below it, and notes on them."""
    start = _first_data_row(head, body)
    if (at := _header_row(head, start, body, header)) is None:
        return None, []
    names, end, wording = head[at], at + 1, list[str]()
    notes = []
    if at == start and header is None and not any(map(_is_word, names)):
        notes.append(_quoting("Took the first row{} for column names; --no-header makes it data.", names))
    while end + 1 < len(head):
        row, below = head[end], head[end + 1 :]
        if end < start < len(head) and _is_units(row, below, body):
            notes.append(_quoting("Skipped a row of units under the header{}.", row))
        elif is_wording(row, names, below):
            notes.append(_quoting("Took a row of wording or headings{} for part of the header.", row))
            # LimeSurvey puts its codes below the wording.
            wording = wording or (list(row) if any(" " in cell.strip() for cell in row) else [])
        else:
            break
        end += 1
    return Header(at, end, names, wording), notes


def _describe(head: Sequence[Row]) -> _Body:
    rows = [row for row in head if _filled(row)]
    with_numbers = [row for row in rows[1:] if any(map(is_number, row[:_JUDGED_COLUMNS]))]
    rows = with_numbers if 10 * len(with_numbers) > len(rows) else rows
    rows = rows[len(rows) // 3 :][-40:]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda w: (widths[w], w))
    columns = [[row[i] for row in rows if i < len(row)] for i in range(min(width, _JUDGED_COLUMNS))]
    numeric = [i for i, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(_is_word, cells))]
    return _Body(width, sorted(len(_filled(row)) for row in rows)[len(rows) // 2], numeric)


def _first_data_row(head: Sequence[Row], body: _Body) -> int:
    # Export details ("Rows, 344") can pass for data, so a header after a blank row starts afresh.
    top = 0
    for i, (row, following) in enumerate(pairwise(head[:30])):
        if len(_filled(row)) > 2 or (_filled(row) and not any(map(_is_word, row))):
            break
        if not _filled(row) and len(body.words(following)) == len(body.numeric) and body.is_full(following):
            top = i + 1 if any(map(body.is_data, head[i + 2 :])) else top
    return next((i for i in range(top, len(head)) if body.is_data(head[i])), len(head))


def _preamble(rows: Sequence[Row], body: _Body) -> int:
    """How many of the rows above the first numbers are no data, where there is no header."""
    misshapen = [i for i, row in enumerate(rows, 1) if not _filled(row) or len(row) != body.width]
    if body.numeric and misshapen:
        return misshapen[-1]
    return next((i for i, row in enumerate(rows) if _filled(row) and len(row) == body.width), len(rows))


def _header_row(head: Sequence[Row], start: int, body: _Body, header: bool | None) -> int | None:
    if header is False:
        return None

    def named() -> Iterator[int]:
        return (i for i in range(start) if 2 * len(_filled(head[i])) >= body.filled and _names(head[i]))

    if start == len(head):  # no numbers tell the names from the rows, so it is the first full row or none
        full = (i for i in named() if body.is_full(head[i]) and len(head[i]) >= body.width - 1)
        first = next(chain(full, named()), None)
        return None if first is None or (not header and _recurs(head[first], head[first + 1 :])) else first
    if candidates := list(named()):
        # Group names above the header and units below it repeat themselves or leave gaps.
        block = [sum(not _filled(row) for row in head[:i]) for i in range(start)]
        return max(candidates, key=lambda i: (len(_names(head[i])), block[i], -i))
    row, below = head[start], head[start + 1 :]
    return start if header or (_is_numeric_header(row, below[:5], body) and not _recurs(row, below)) else None


def _recurs(row: Row, below: Sequence[Row]) -> bool:
    """Whether most of its cells are values that their columns hold further down, as names would not be."""
    others = [other for other in below if other != row or len(row) == 1]
    cells = [(i, cell) for i, cell in enumerate(row[:_JUDGED_COLUMNS]) if cell.strip()]
    found = sum(any(other[i : i + 1] == [cell] for other in others) for i, cell in cells)
    return found > 0.75 * len(cells)


def _is_numeric_header(row: Row, below: Sequence[Row], body: _Body) -> bool:
    """Years, wavelengths or 0, 1, 2 as column names: they rise, and the rows below do not rise alike."""
    steps = _steps(row, body)
    if not steps or min(steps) <= 0 or not below:
        return False
    others = [_steps(other, body) for other in below]
    if list(row) == ["0", "1"]:
        return not any(cell.strip().lstrip("-").isdigit() for other in below for cell in other)
    if len(steps) >= 2 and max(steps) - min(steps) < 1e-9:
        return not any(len(set(other)) == 1 and other[0] > 0 for other in others)
    labelled = bool(body.words(row)) or not row[0].strip()
    return (labelled or len(steps) >= 7) and not all(other and min(other) > 0 for other in others)


def _steps(row: Row, body: _Body) -> list[float]:
    try:
        return [float(b) - float(a) for a, b in pairwise(body.numbers(row))]
    except ValueError:
        return []


def _headers(row: Row, below: Sequence[Row], body: _Body) -> list[str]:
    headers = [re.sub(r"^#\s+(?=\S)", "", row[0]), *row[1:]]
    last_is_used = any(len(other) == body.width and other[-1].strip() for other in below)
    if len(headers) == body.width - 1 and last_is_used:
        return ["", *headers]  # R writes no name over its row names
    return headers + [""] * (body.width - len(headers))


def _is_units(row: Row, below: Sequence[Row], body: _Body) -> bool:
    """A rule, or symbols of units. "pending" is neither."""
    words = [word.strip() for word in body.words(row)]
    if body.numbers(row) or not words:
        return bool(_filled(row)) and body.width > 1 and not "".join(row).strip("-–= ")
    if any(word.strip() in words for other in below for word in body.words(other) if other != row):
        return False
    return all(map(_is_unit, words))


def _footer(tail: Sequence[Row], body: _Body, head: Sequence[Row]) -> int:
    """How many of the last rows are blank, of another width, or set apart by a blank and without values."""
    is_row = body.is_data if body.numeric else lambda row: body.is_full(row) and len(row) <= body.width
    last = max((i for i, row in enumerate(tail) if is_row(row)), default=0)
    rows = [*head[: max(0, len(head) - len(tail) + last)], *tail[max(0, last - 3) : last + 1]]
    shortest = next((len(row) for row in sorted(rows, key=len) if is_row(row)), body.width)
    spaced = last > 0 and not _filled(tail[last - 1])  # blank lines between the rows set nothing apart
    gap = next((i for i in range(last + 1, len(tail)) if not spaced and not _filled(tail[i])), len(tail))
    end = len(tail)
    for i in reversed(range(last + 1, len(tail))):
        row = tail[i]
        wordy = any(cell.strip(" -+.,0123456789") for cell in row[:1])
        misshapen = wordy and (len(row) > body.width or (len(row) < shortest and not body.is_full(row)))
        if _filled(row) and not misshapen and not (i > gap and not body.numbers(row)):
            break
        end = i
    return len(tail) - end


def _skipped(rows: Sequence[Row], where: str) -> list[str]:
    if not (filled := list(filter(_filled, rows))):
        return []
    return [_quoting(f"Skipped {count(len(filled), 'line')} {where} the table{{}}.", filled[0])]


def _quoting(note: str, row: Row) -> str:
    return Quoting(note.format(f" ({shorten(' '.join(_filled(row)), 40)!r})"), note.format(""))


def _filled(row: Row) -> list[str]:
    return list(filter(str.strip, row))


def _names(row: Row) -> set[str]:
    return {cell for cell in row if not is_missing(cell)}


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)
