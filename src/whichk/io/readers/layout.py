"""Finds the table in a grid of text: under its title and header, above its footer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from whichk.io.spelling import is_missing, is_number
from whichk.words import count, shorten

Row = Sequence[str]
HEAD_ROWS, TAIL_ROWS = 200, 30
_JUDGED_COLUMNS = 60
_TOTAL = re.compile(r"(grand |sub)?(totals?|totaa?le?|sum|summe|gesamt|average|mean)\s?:?", re.I).fullmatch
_REMARK = re.compile(r"[#*©(`]|(sources?|notes?)\b|(\S+\s+){5}", re.I).match


@dataclass(frozen=True)
class Layout:
    headers: list[str] | None
    width: int
    skip: int  # rows above the first data row, the header included
    footer: int  # rows below the last data row
    notes: list[str]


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
    body = _describe(head)
    start = _first_data_row(head, body)
    at = _header_row(head, start, body, header)
    if at is None:
        skip = next((i for i in range(start) if _filled(head[i]) and not any(map(_is_word, head[i]))), start)
        headers, above, notes = None, head[:skip], []
    else:
        headers, above, skip = _headers(head[at], head[at + 1 :], body), head[:at], at + 1
        doubtful = at == start and header is None and not any(map(_is_word, head[at]))
        notes = [_numeric_header_note(head[at])] if doubtful else []
        if skip < start and _is_units(head[skip], body):
            notes.append(f"Skipped the row of units under the header ({_quote(head[skip])}).")
            skip += 1
            while skip < start and len(set(body.words(head[skip]))) == len(body.numeric) > 1:
                notes.append(f"Skipped a further row of headings ({_quote(head[skip])}).")
                skip += 1
    footer = _footer(tail, body, _categories(head, body) | _categories(tail, body))
    notes += _skipped(above, "above") + _skipped(tail[len(tail) - footer :], "below")
    return Layout(headers, len(headers) if headers else body.width, skip, footer, notes)


def _describe(head: Sequence[Row]) -> _Body:
    rows = [row for row in head if _filled(row)]
    rows = [row for row in rows[1:] if any(map(is_number, row[:_JUDGED_COLUMNS]))] or rows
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


def _header_row(head: Sequence[Row], start: int, body: _Body, header: bool | None) -> int | None:
    if header is False:
        return None
    candidates = [i for i in range(start) if 2 * len(_filled(head[i])) >= body.filled and _names(head[i])]
    if candidates:
        # Group names above the header and units below it repeat themselves or leave gaps.
        block = [sum(not _filled(row) for row in head[:i]) for i in range(start)]
        return max(candidates, key=lambda i: (len(_names(head[i])), block[i] * bool(body.numeric), -i))
    if start < len(head) and (header or _is_numeric_header(head[start], head[start + 1 : start + 6], body)):
        return start
    return None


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


def _is_units(row: Row, body: _Body) -> bool:
    words = body.words(row)
    if body.numbers(row) or not words:
        return bool(_filled(row)) and body.width > 1 and not "".join(row).strip("-–= ")
    alone = body.width > 1 and len(words) == len(_filled(row))
    return alone or len(words) >= 2 or words[0].strip()[0] in "(["


def _categories(rows: Sequence[Row], body: _Body) -> set[str]:
    """Words such as "average" that also begin rows amid the table, and so mark no row of totals."""
    firsts = [_filled(row)[0].strip() for row in rows if body.is_data(row)]
    return {first for first, following in pairwise(firsts) if _TOTAL(first) and not _TOTAL(following)}


def _footer(tail: Sequence[Row], body: _Body, categories: set[str]) -> int:
    """How many of the last rows are blank, remarks or totals."""
    if not body.numeric:
        return 0
    end = len(tail)
    for i in reversed(range(1, len(tail))):
        filled = _filled(tail[i])
        if not filled or (_TOTAL(filled[0].strip()) and filled[0].strip() not in categories):
            end = i
        elif body.is_data(tail[i]) or not _is_word(filled[0]):
            break
        elif end == i + 1 and _is_remark(tail[i], body) and any(map(body.is_data, tail[:i])):
            end = i
    return len(tail) - end


def _is_remark(row: Row, body: _Body) -> bool:
    """A row that names something but has no values, such as "Zimbabwe,,,", is no remark."""
    if _REMARK(_filled(row)[0].strip()):
        return True
    if body.width == 1:
        return " " in row[0].strip()
    return (len(row) != body.width and not body.is_full(row)) or row[0] in body.words(row)


def _skipped(rows: Sequence[Row], where: str) -> list[str]:
    filled = [row for row in rows if _filled(row)]
    return (
        [f"Skipped {count(len(filled), 'line')} {where} the table ({_quote(filled[0])})."] if filled else []
    )


def _numeric_header_note(row: Row) -> str:
    return f"Took the first row ({_quote(row)}) for column names; --no-header makes it data."


def _quote(row: Row) -> str:
    return repr(shorten(" ".join(_filled(row)), 40))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _names(row: Row) -> set[str]:
    return {cell for cell in row if not is_missing(cell)}


def _is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)
