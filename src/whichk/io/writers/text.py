"""Delimited text, in the encoding of the input."""

import codecs
import csv
import gzip
import shutil
from decimal import Decimal
from itertools import islice
from pathlib import Path

import numpy as np

from whichk.io.formulas import defused_sql
from whichk.io.spelling import literal
from whichk.io.sql import SqlTable
from whichk.io.writers.labelled import Labelled

_BLOCK_BYTES = 1 << 20


def write_text(labelled: Labelled, path: Path) -> None:
    table, name = labelled.table, path.name.lower()
    delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ";" if table.delimiter == ";" else ","
    packed = name.endswith(".gz")
    if table.encoding == "utf-8":
        _write_utf8(labelled, path, delimiter, packed)
        return
    _write_utf8(labelled, draft := path.with_name("utf8"), delimiter, packed=False)
    try:
        with (
            draft.open(encoding="utf-8", newline="") as text,
            (gzip.open if packed else open)(path, "wt", encoding=table.encoding, newline="") as out,
        ):
            shutil.copyfileobj(text, out)
    except UnicodeEncodeError as error:
        raise ValueError(
            f"The labels are written in {table.encoding}, like {table.source}, which has no "
            f"{error.object[error.start]!r}. Write .xlsx or .parquet, or save the input as UTF-8."
        ) from None


def _write_utf8(labelled: Labelled, path: Path, delimiter: str, packed: bool) -> None:
    """Text that was not in a text file before gets an apostrophe if a spreadsheet would run it."""
    table = labelled.table
    if delimiter == table.delimiter and not packed and _extend_lines(labelled, path, delimiter):
        return
    cells = [_text(f"c{i}", kind) for i, kind in enumerate(table.types)]
    headers = [f"nullif({literal(header)}, '')" for header in [*table.headers, *labelled.added]]
    if table.delimiter is None:
        texts = [kind in ("VARCHAR", "JSON", "BLOB") or kind.startswith("ENUM") for kind in table.types]
        cells = [defused_sql(cell) if text else cell for cell, text in zip(cells, texts, strict=True)]
        headers = list(map(defused_sql, headers))
    columns = [f"n{i}::VARCHAR" for i in range(len(headers))]
    if labelled.has_names:
        columns[len(cells) + 1] = defused_sql(columns[len(cells) + 1])
    rows = f"SELECT {', '.join(columns)} FROM ({labelled.select(cells, relation=_with_percents(table))})"
    packing = "gzip" if packed else "none"
    options = f"FORMAT csv, HEADER false, DELIMITER {literal(delimiter)}, COMPRESSION {packing}"
    table.database.copy(f"SELECT {', '.join(headers)} UNION ALL {rows}", path, options)


def _text(cell: str, kind: str) -> str:
    return f"({cell} ->> '$')" if kind == "JSON" else cell if kind == "VARCHAR" else f"{cell}::VARCHAR"


def _with_percents(table: SqlTable) -> str:
    """A relation in which a workbook's percentages are spelled as such."""
    formats = table.sheet.formats() if table.sheet else {}
    if not (percents := [place for place, style in formats.items() if _is_percent(style)]):
        return table.relation
    import pyarrow as pa

    rows = [list(row) for row in table.database.rows(f"FROM {table.relation}")]
    for i, j in percents:
        rows[i][j] = f"{Decimal(rows[i][j]).scaleb(2):f}%"
    columns = [pa.array(cells, "string") for cells in zip(*rows, strict=True)]
    return table.database.register(pa.table(columns, table.headers))


def _is_percent(style: str) -> bool:
    """A sign in quotation marks or after a backslash is only printed, and does not multiply by 100."""
    return "%" in "".join(style.replace("\\%", "").split('"')[::2])


def _extend_lines(labelled: Labelled, path: Path, delimiter: str) -> bool:
    """Adds a label to each line without parsing it. Gives up unless every line is plainly one whole row."""
    # For a million rows of 20 columns, this takes an eighth of the time of DuckDB's COPY.
    table = labelled.table
    if table.lines is None or len(labelled.added) > 1:
        return False
    with path.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow([*table.headers, *labelled.added])
    (source, skip), mark = table.lines, delimiter.encode()
    labels, waiting = np.empty(0, np.int32), labelled.labels()
    [(top,)] = table.database.rows("SELECT coalesce(max(label), 0) FROM label")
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
