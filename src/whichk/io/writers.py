"""Writes a table's rows, with their cells as they were, and a label beside each."""

import codecs
import csv
import datetime
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from whichk.io.memory import MemoryTable
from whichk.io.output import PathLike, atomically, data_format
from whichk.io.spelling import literal
from whichk.io.sql import Database, SqlTable, path_literal
from whichk.io.streamed import StreamedTable
from whichk.io.table import Table, unique_names

_BLOCK_BYTES = 1 << 20
_STREAM_MEGABYTES, _COLUMN_MEGABYTES = 256, 8  # what DuckDB may hold while it writes a streamed table
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_575, 16_383, 32_767
_FORMULA = r"^\s*([=@]|[-+].*[A-Za-z(])"
# Numbers that a number's type holds without loss: no leading zeros, and no more digits than a double has.
_WHOLE = r"0|-?[1-9][0-9]{0,14}"
_DECIMAL = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?"
_TOO_FINE = r"-?[0.]*[1-9](\.?[0-9]){16,}\.?[1-9]0*"  # such as a time in nanoseconds


def label_format(path: PathLike) -> str:
    """The format that a labels file's name asks for."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in _WRITERS or (str(path).lower().endswith(".gz") and _WRITERS[suffix] is not _write_text):
        raise ValueError(f"Cannot tell how to write {path}. End its name in one of {', '.join(_WRITERS)}.")
    return suffix


def write_labels(table: Table, labels: Iterable[np.ndarray], path: PathLike) -> str:
    """`labels` comes in chunks, in the order of the rows; -1 is none. Returns the new column's name."""
    writer = _WRITERS[label_format(path)]
    if writer is _write_npy and table.parts.streamed:  # no cells are needed
        stored = SqlTable.from_query(Database(table.source), "SELECT 0 AS cell")
    else:
        stored = _stored(table)
    stored.database.put_labels(labels)
    name = _distinct([*stored.headers, "cluster"])[-1]
    with atomically(path, filter(None, [table.path])) as draft, stored.database.explaining():
        writer(stored, name, draft)
    return name


def _stored(table: Table) -> SqlTable:
    """The table in DuckDB. Of a transposed one, just the names of its rows."""
    if isinstance(table, SqlTable):
        return table
    if isinstance(table, StreamedTable):
        stored = _joined(table)
        limit = _STREAM_MEGABYTES + _COLUMN_MEGABYTES * len(table.kinds)
        stored.database.rows(f"SET memory_limit = '{limit}MB'")
        return stored
    assert isinstance(table, MemoryTable)
    database = Database(table.source)
    if table.kinds.get("name") == "text":
        database.connection.execute("CREATE TABLE data AS SELECT unnest(?) AS name", [table.texts("name")])
    else:
        columns = {name: np.ascontiguousarray(cells) for name, cells in table.columns.items()}
        database.connection.register("data", columns)
    return SqlTable.from_query(database, "FROM data", named=table.named)


def _joined(table: StreamedTable) -> SqlTable:
    """One table for all the parts: the file itself, a folder of Parquet, or else a scratch copy as such."""
    if isinstance(table.first, SqlTable) and not table.files:
        return table.first
    database, files = Database(table.source, table.run.n_jobs), table.files
    if copied := not files or data_format(files[0]) != "Parquet":
        files = [database.folder / f"{number}.parquet" for number in range(len(table.local_parts.sources))]
        list(table.local_parts.then(_copy_cells, files).outcomes(table.run, "Copying"))
    # Folders named like year=2026 hold a column of their own, but only those inside the one that was read.
    nested = not copied and all(re.fullmatch(r"([^/=]+=[^/]*/)+[^/]*", _below(file, table)) for file in files)
    scan = f"[{', '.join(map(path_literal, files))}], union_by_name = true, hive_partitioning = {nested}"
    stored = SqlTable.from_query(database, f"FROM read_parquet({scan})", named=table.named)
    stored.delimiter = table.delimiter
    return stored


def _below(file: Path, folder: Table) -> str:
    return file.relative_to(str(folder.path)).as_posix()


def _copy_cells(part: Table, path: Path) -> None:
    stored = _stored(part)
    with stored.database.explaining():
        _copy(stored, f"SELECT {_aliased(_plain(stored), stored.headers)} FROM cells", path, "FORMAT parquet")


def _write_text(table: SqlTable, name: str, path: Path) -> None:
    """Text that was not in a text file before gets an apostrophe if a spreadsheet would run it."""
    delimiter = "\t" if label_format(path) == ".tsv" else ";" if table.delimiter == ";" else ","
    packing = "gzip" if path.suffix.lower() == ".gz" else "none"
    if delimiter == table.delimiter and packing == "none" and _extend_lines(table, name, path, delimiter):
        return
    cells = _plain(table)
    headers = [f"nullif({literal(header)}, '')" for header in [*table.headers, name]]
    if table.delimiter is None:
        texts = [kind in ("VARCHAR", "JSON") for kind in table.types]
        cells = [_defused(cell) if text else cell for cell, text in zip(cells, texts, strict=True)]
        headers = list(map(_defused, headers))
    rows = f"SELECT {', '.join(f'{cell}::VARCHAR' for cell in [*cells, 'label'])} FROM labelled"
    options = f"FORMAT csv, HEADER false, DELIMITER {literal(delimiter)}, COMPRESSION {packing}"
    _copy(table, f"SELECT {', '.join(headers)} UNION ALL {rows}", path, options)


def _extend_lines(table: SqlTable, name: str, path: Path, delimiter: str) -> bool:
    """Adds a label to each line without parsing it. Gives up unless every line is plainly one whole row."""
    # For a million rows of 20 columns, this takes an eighth of the time of DuckDB's COPY.
    if table.lines is None:
        return False
    with path.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow([*table.headers, name])
    (source, skip), mark = table.lines, delimiter.encode()
    labels, waiting = np.empty(0, np.int32), table.database.labels()
    [(top,)] = table.database.rows("SELECT coalesce(max(label), 0) FROM labels")
    spelled = np.array([*(b"%d" % label for label in range(top + 1)), b""], dtype=object)
    with source.open("rb") as lines, path.open("ab") as out:
        lines.seek(3 if lines.read(3) == codecs.BOM_UTF8 else 0)
        for _ in range(skip):
            lines.readline()
        while block := lines.read(_BLOCK_BYTES) + lines.readline():
            block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
            block = block if block.endswith(b"\n") else block + b"\n"
            codes = np.frombuffer(block, np.uint8)
            n_lines, n_marks = (np.count_nonzero(codes == code) for code in (ord("\n"), ord(mark)))
            if n_lines > len(labels):
                labels = np.concatenate([labels, *islice(waiting, 1)])
            if n_lines > len(labels) or n_marks != n_lines * (len(table.headers) - 1):
                return False
            out.write(
                block.replace(b"%", b"%%").replace(b"\n", mark + b"%s\n") % tuple(spelled[labels[:n_lines]])
            )
            labels = labels[n_lines:]
    return not len(labels) and next(waiting, None) is None


def _write_parquet(table: SqlTable, name: str, path: Path) -> None:
    _copy(table, _named(table, _typed(table), name), path, "FORMAT parquet")


def _write_json(table: SqlTable, name: str, path: Path) -> None:
    _copy(table, _named(table, _typed(table), name), path, "FORMAT json")


def _write_npy(table: SqlTable, name: str, path: Path) -> None:
    [shape] = table.database.rows("SELECT count(*) FROM labels")
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<i4", "fortran_order": False, "shape": shape})
        file.writelines(block.astype("<i4").data for block in table.database.labels())


def _write_sheet(table: SqlTable, name: str, path: Path) -> None:
    from xlsxwriter import Workbook

    [(n_rows,)] = table.database.rows("SELECT count(*) FROM labels")
    if n_rows > _SHEET_ROWS or len(table.headers) > _SHEET_COLUMNS:
        raise ValueError(
            f"A sheet holds only {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns. Write .csv or .parquet."
        )
    options = {"constant_memory": True, "tmpdir": path.parent, "remove_timezone": True}
    with path.open("wb") as file, Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet()
        styles = {
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.date: "yyyy-mm-dd",
            datetime.time: "hh:mm:ss",
        }
        formats = {kind: workbook.add_format({"num_format": style}) for kind, style in styles.items()}
        for i, row in enumerate(_sheet_rows(table, name)):
            for j, cell in enumerate(row):
                _write_cell(sheet, i, j, cell, formats)


def _sheet_rows(table: SqlTable, name: str) -> Iterator[Iterable[Any]]:
    yield [*table.headers, name]
    if table.sheet_rows is not None:
        labels = table.database.rows("SELECT label FROM labelled")
        yield from ([*row, *label] for row, label in zip(table.sheet_rows, labels, strict=True))
        return
    cells = [
        f"{c}::VARCHAR" if "TIME ZONE" in t else c for c, t in zip(_typed(table), table.types, strict=True)
    ]
    cursor = table.database.connection.execute(f"SELECT {', '.join(cells)}, label FROM labelled")
    while rows := cursor.fetchmany(4096):
        yield from rows


def _write_cell(sheet: Any, i: int, j: int, cell: Any, formats: dict[Any, Any]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(i, j, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 10**15):
        sheet.write_number(i, j, cell)
    elif type(cell) in formats:
        sheet.write_datetime(i, j, cell, formats[type(cell)])
    elif cell is not None and (text := str(cell)):
        if len(text) > _SHEET_TEXT:
            raise ValueError(
                f"Row {i} has a cell of over {_SHEET_TEXT:,} characters. Write .csv or .parquet."
            )
        sheet.write_string(i, j, text)


def _plain(table: SqlTable) -> list[str]:
    return [f"(c{i} ->> '$')" if kind == "JSON" else f"c{i}" for i, kind in enumerate(table.types)]


def _typed(table: SqlTable) -> list[str]:
    """Each column of a text file or sheet as numbers, if that changes none of its cells."""
    cells = _plain(table)
    if table.delimiter is None and table.sheet_rows is None:
        return cells
    fits = [
        f"CASE WHEN bool_and(regexp_full_match({c}, '{_WHOLE}')) THEN 'BIGINT' "
        f"WHEN bool_and(regexp_full_match({c}, '{_DECIMAL}') AND NOT regexp_full_match({c}, '{_TOO_FINE}')) "
        "THEN 'DOUBLE' ELSE 'VARCHAR' END"
        for c in cells
    ]
    [types] = table.database.rows(f"SELECT {', '.join(fits)} FROM cells")
    return [f"{cell}::{kind}" for cell, kind in zip(cells, types, strict=True)]


def _named(table: SqlTable, cells: list[str], name: str) -> str:
    return f"SELECT {_aliased([*cells, 'label'], [*table.headers, name])} FROM labelled"


def _aliased(cells: list[str], headers: list[str]) -> str:
    names = [header.replace('"', '""').replace("\0", "") for header in _distinct(headers)]
    return ", ".join(f'{cell} AS "{header}"' for cell, header in zip(cells, names, strict=True))


def _distinct(headers: list[str]) -> list[str]:
    """Names that differ in more than letter case, as DuckDB needs them."""
    names = unique_names(headers)
    lowered = unique_names([name.lower() for name in names])
    return [name + low[len(name.lower()) :] for name, low in zip(names, lowered, strict=True)]


def _defused(cell: str) -> str:
    runs = f"regexp_matches({cell}, '{_FORMULA}') AND try_cast({cell} AS DOUBLE) IS NULL"
    return f"(CASE WHEN {runs} THEN '''' || {cell} ELSE {cell} END)"


def _copy(table: SqlTable, query: str, path: Path, options: str) -> None:
    try:
        table.database.connection.execute(f"COPY ({query}) TO {literal(str(path))} ({options})")
    except duckdb.IOException as error:
        raise OSError(str(error).splitlines()[0]) from None


_WRITERS: dict[str, Callable[[SqlTable, str, Path], None]] = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".txt": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_sheet,
    ".jsonl": _write_json,
    ".npy": _write_npy,
}
