"""Delimited text files: their delimiter, and a clean form of them for DuckDB."""

import csv
import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from whichk.io.readers.encoding import as_utf8, is_large
from whichk.io.readers.layout import HEAD_ROWS, TAIL_ROWS, Layout, Row, find_layout
from whichk.io.spelling import is_missing, is_number, literal
from whichk.io.sql import MAX_ROW_BYTES, Database, SqlTable, path_literal
from whichk.io.table import Declared, ReadOptions, check_width, empty_source
from whichk.words import count

# Each as it is used. The space before a time of day is not.
_DELIMITERS = {",": ",", ";": ";", "\t": "\t", "|": r"\|", " ": r' (?!\d\d?:\d\d)[-+.]?\d|" +"'}
_QUOTED = re.compile(r'(?<![^,;\t|\n ])(?:"[^"]*")+(?![^,;\t|\n ])')  # a cell, which may hold marks and lines
_NO_DELIMITER = "\x1f"
_LAST_ROW = "\x1e\x03"
_END_BYTES = 200_000


def read_text(database: Database, path: Path, options: ReadOptions) -> SqlTable:
    large = is_large(path)
    decoded = as_utf8(database, path, options.encoding)
    path = decoded.path
    with _splitting(database.source):
        head, tail = _ends(path, database.source)
        delimiter = options.delimiter or _delimiter(head)
        if delimiter == " " or (delimiter == "\t" and _has_stray_tabs(head if large else _lines(path))):
            path, delimiter = _collapsed(path, delimiter, database.folder / "collapsed.txt"), "\t"
            head, tail = _ends(path, database.source)
        top = list(islice(_split(head, delimiter), HEAD_ROWS))
        tail = _last_records(tail, delimiter)
        bottom = [next(_split([record], delimiter)) for record in tail]
    if not any(cell.strip() for row in top for cell in row):
        raise empty_source(database.source)
    check_width(database.source, max(map(len, top)))
    layout = find_layout(top, bottom, options.header)
    if layout.headers and layout.width == 2 and len(top[layout.skip - 1]) == 1 and not options.delimiter:
        raise ValueError(
            f"{database.source} has one name over two fields. For one value a line, add --delimiter tab. "
            f"For two, add --delimiter {delimiter!r}."
        )
    end = len(bottom) - layout.footer
    ragged = any(0 < len(row) < layout.width for row in top[layout.skip :] + bottom[:end])
    if not layout.footer and not tail[-1].endswith(("\n", "\r")) and _ends_short(bottom, layout.width):
        raise ValueError(
            f"{database.source} ends in the middle of a row, so it may be cut short. "
            "Fetch it again, or end its last line with a line break."
        )
    n_lines = sum(1 + "".join(row).count("\n") for row in top[: layout.skip])
    if layout.skip > 1 and '"' in "".join(head[:n_lines]):
        layout = replace(layout, skip=n_lines)
        path = _without_quotes(_own(path, database), layout.skip)
    if ragged or any(bottom[end:]):
        path = _without_end(_own(path, database), tail[end:])
    table = (view_csv if large and not ragged else load_csv)(database, path, delimiter, layout)
    table.delimiter, table.encoding = delimiter, decoded.encoding
    table.notes = decoded.notes + table.notes
    return table


def view_csv(database: Database, path: Path, delimiter: str, layout: Layout) -> SqlTable:
    """A table that scans the file, on all threads, each time it is asked for something."""
    scan = _scan(path, delimiter, layout, padded=False)
    database.rows(f"CREATE VIEW cells AS FROM {scan} WHERE NOT {_is_empty(layout.width)}")
    table = _table(database, layout)
    table.lines, table.in_place = (path.resolve(), layout.skip), True
    return table


def load_csv(database: Database, copy: Path, delimiter: str, layout: Layout) -> SqlTable:
    """A table that holds the cells of a scratch file, with short rows padded and empty ones dropped."""
    # While it pads, DuckDB says nothing when an open quotation mark swallows the rest of the file.
    size = copy.stat().st_size
    with copy.open("r+b") as raw:
        raw.seek(max(0, size - 1))
        raw.write((b"" if raw.read() in b"\n" else _line_end(copy)) + _LAST_ROW.encode())
    database.rows(f"CREATE TABLE cells AS FROM {_scan(copy, delimiter, layout, padded=True)}")
    os.truncate(copy, size)
    table = _table(database, layout)
    if database.rows(f"DELETE FROM cells WHERE c0 = {literal(_LAST_ROW)}") == [(0,)]:
        [(row,)] = database.rows("SELECT count(*) FROM cells")
        raise ValueError(f"{database.source} has an open quotation mark near row {max(row, 1)}. Close it.")
    [(empty,)] = database.rows(f"DELETE FROM cells WHERE {_is_empty(layout.width)}")
    [(table.n_rows, whole)] = database.rows(f"SELECT count(*), count(c{layout.width - 1}) FROM cells")
    if empty:
        table.notes.append(f"Skipped {count(empty, 'empty row')}.")
    elif whole == table.n_rows:
        table.lines = copy, layout.skip
    return table


def _is_empty(width: int) -> str:
    """SQL for a row of blank cells. The first cell spares most rows the rest of the test."""
    cells = ", ".join(f"c{i}" for i in range(width))
    return f"CASE WHEN c0 >= '!' THEN false ELSE trim(concat({cells})) = '' END"


def _scan(path: Path, delimiter: str, layout: Layout, padded: bool) -> str:
    """Every cell is read as text, so that nothing is retyped and labels go beside the same cells."""
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(layout.width))
    line_end = _line_end(path).decode().encode("unicode_escape").decode()
    return f"""read_csv({path_literal(path)}, auto_detect = false, header = false, skip = {layout.skip},
        columns = {{{columns}}}, delim = {literal(delimiter)}, quote = '"', escape = '"',
        new_line = '{line_end}', null_padding = {padded},
        parallel = {not padded}, max_line_size = {MAX_ROW_BYTES},
        buffer_size = {2 * MAX_ROW_BYTES}, compression = 'none', hive_partitioning = false)"""


def _line_end(path: Path) -> bytes:
    """By itself, DuckDB would take a line break in a quoted cell for that of the file."""
    with path.open("rb") as file:
        head = file.read(_END_BYTES) + file.readline(MAX_ROW_BYTES)
    return b"\r\n" if 0 < head.count(b"\n") == head.count(b"\r\n") else b"\n"


def _table(database: Database, layout: Layout) -> SqlTable:
    headers = layout.headers or [f"col{i + 1}" for i in range(layout.width)]
    types, named = ["VARCHAR"] * layout.width, layout.headers is not None
    table = SqlTable(database, database.new_name("cells"), headers, types, named=named)
    table.notes += layout.notes
    worded = zip(table.kinds, layout.wording, strict=False)
    table.declared = {name: Declared(label=label) for name, label in worded if label not in ("", name)}
    return table


def _ends(path: Path, source: str) -> tuple[list[str], list[str]]:
    """The first and last whole lines."""
    head: list[str] = []
    size = 0
    with _open(path) as text:
        while (len(head) < 12 or size < _END_BYTES) and (line := text.readline(MAX_ROW_BYTES + 1)):
            if len(line) > MAX_ROW_BYTES:
                raise ValueError(f"A line of {source} is longer than the limit of {MAX_ROW_BYTES:,} bytes.")
            head.append(line)
            size += len(line)
    with path.open("rb") as raw:
        start = raw.seek(max(0, path.stat().st_size - 2 * size - 8))
        tail = io.StringIO(raw.read().decode(errors="surrogateescape"), newline="").readlines()
    return head, tail[bool(start) :]


def _last_records(lines: list[str], delimiter: str) -> list[str]:
    """The text of the last rows, of which one may take several lines."""
    reader = _split([*lines, ""], delimiter)
    ends = [0, *(reader.line_num for _ in reader)][-TAIL_ROWS - 2 : -1]
    if ends[-1] < len(lines):  # a quotation mark that is never closed took the rest, as DuckDB will report
        return lines[-1:]
    return ["".join(lines[start:end]) for start, end in pairwise(ends)]


def _ends_short(rows: Sequence[Row], width: int) -> bool:
    """Whether the last row, and it alone, lacks fields."""
    *others, last = rows[-10:]
    return len(others) > 1 and any(map(str.strip, last)) and len(last) < width <= min(map(len, others))


def _delimiter(head: Sequence[str]) -> str:
    text = "".join(head[:HEAD_ROWS])
    if text.count('"') % 2:  # a cell goes on, and its words would be taken for rows
        text = "".join(head)
    whole = list(filter(str.strip, _QUOTED.sub('"x"', text.replace("\0", "")).split("\n")[:60]))
    lines = [line[:2000].strip(" ") for line in whole] or [""]
    # The sniffer splits at any mark that it is offered, even in a column of sentences or of numbers like 1,5.
    worded = [line for line in lines if " " in line or not (is_number(line) or is_missing(line))]
    later = worded[len(worded) // 2 :] or [min(lines, key=len)]
    marks = [
        m for m, use in _DELIMITERS.items() if 2 * sum(bool(re.search(use, x)) for x in later) >= len(later)
    ]
    # Spaces and commas also occur within cells, but seldom as often in every line.
    if even := [mark for mark in marks if _is_even(mark, whole)]:
        marks = [mark for mark in marks if mark in even or mark not in " ,"]
    if len(marks) < 2:  # importing the sniffer takes 0.1 s
        return "".join(marks) or _NO_DELIMITER
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines)[:16_000], delimiters=marks)
    if dialect is None:
        raise csv.Error("the delimiter is unclear, so give it with --delimiter")
    return dialect.delimiter or _NO_DELIMITER


def _is_even(mark: str, lines: Iterable[str]) -> bool:
    """Whether it parts every line into as many cells. A run of spaces counts as one."""
    return len({len(line.split()) if mark == " " else line.count(mark) for line in lines}) == 1


def _has_stray_tabs(lines: Iterable[str]) -> bool:
    """Whether tabs were doubled to line things up: the rows agree on a width only without empty fields."""
    widths = set()
    for line in lines:
        if "\t" in line.strip():
            fields = line.rstrip("\r\n").split("\t")
            widths.add((len(fields), len(fields) - fields.count("")))
    return len(widths) > 1 and len({filled for _, filled in widths}) == 1


def _collapsed(path: Path, delimiter: str, copy: Path) -> Path:
    """A tab-separated copy, in which a run of delimiters counts as one."""
    lines = (line.replace("\t", delimiter).strip().removeprefix("# ") for line in _lines(path))
    with copy.open("w", encoding="utf-8", newline="") as out:
        rows = (filter(None, row) if delimiter == "\t" else row for row in _split(lines, delimiter))
        csv.writer(out, delimiter="\t", lineterminator="\n").writerows(rows)
    return copy


def _own(path: Path, database: Database) -> Path:
    """A scratch file with the same bytes, which may be changed."""
    return path if path.parent == database.folder else shutil.copyfile(path, database.folder / "cut.txt")


def _without_end(copy: Path, lines: Sequence[str]) -> Path:
    os.truncate(copy, copy.stat().st_size - len("".join(lines).encode(errors="surrogateescape")))
    return copy


def _without_quotes(copy: Path, n_lines: int) -> Path:
    """DuckDB parses even the lines that it skips, and a title is not quoted as cells are."""
    with copy.open("r+b") as file:
        lines = b"".join(file.readline() for _ in range(n_lines))
        file.seek(0)
        file.write(lines.replace(b'"', b"'"))
    return copy


def _open(path: Path) -> io.TextIOWrapper:
    return path.open(encoding="utf-8-sig")


def _lines(path: Path) -> Iterator[str]:
    with _open(path) as text:
        yield from text


def _split(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


@contextmanager
def _splitting(source: str) -> Iterator[None]:
    """Lifts the csv module's limit on a cell to ours, and explains what goes wrong."""
    previous = csv.field_size_limit(MAX_ROW_BYTES)
    try:
        yield
    except csv.Error as error:
        raise ValueError(
            f"Cannot split {source} into cells: {error}. Check its quotation marks too."
        ) from None
    except UnicodeDecodeError:
        raise ValueError(f"{source} is not UTF-8. Name its encoding with --encoding.") from None
    finally:
        csv.field_size_limit(previous)
