"""ARFF, the text format of Weka and OpenML."""

import re
from pathlib import Path
from typing import Any

from whichk.io.readers.encoding import utf8_copy
from whichk.io.readers.frame import FrameTable
from whichk.io.spelling import is_plain_integer
from whichk.io.sql import Database
from whichk.io.table import ReadOptions, check_width, unreadable

# liac-arff knows no dates or ranges, and takes the fraction off an "integer", which to Weka is any number.
_TYPE = re.compile(r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(date|integer|real|numeric)\b.*$""", re.I)


def read_arff(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    import arff
    import pyarrow as pa

    decoded = utf8_copy(database, path, options.encoding)
    lines = decoded.path.read_text("utf-8").split("\n")
    try:
        found = arff.load(map(_plainly, lines))
    except (arff.ArffException, ValueError) as error:
        raise unreadable(database.source, "ARFF", error, "Mend it") from None
    attributes, rows = found["attributes"], found["data"]
    check_width(database.source, len(attributes))
    columns = {name: _column([row[i] for row in rows], kind) for i, (name, kind) in enumerate(attributes)}
    table = FrameTable(pa.table(columns), database.source)
    declarations = (line for line in lines if line.lstrip().lower().startswith("@attribute"))
    for name, line in zip(table.kinds.copy(), declarations, strict=False):
        if (declared := _TYPE.match(line)) and declared[2].lower() == "date":
            table.as_date(name)
    table.notes += decoded.notes
    return table


def _plainly(line: str) -> str:
    """A declaration with spaces for its tabs, and with a type that the library knows."""
    return _TYPE.sub(_known_type, line.strip().replace("\t", " ")) if line.lstrip().startswith("@") else line


def _known_type(declaration: re.Match[str]) -> str:
    return declaration[1] + ("string" if declaration[2].lower() == "date" else "real")


def _column(cells: list[Any], kind: str | list[str]) -> Any:
    import pyarrow as pa

    if isinstance(kind, list):
        numbered = all(is_plain_integer(level or "") for level in kind)
        return pa.array(cells, "string").cast("int64" if numbered else "string").dictionary_encode()
    if kind == "STRING":
        return pa.array(cells, "string")
    whole = all(cell is None or (cell.is_integer() and abs(cell) < 2**53) for cell in cells)
    return pa.array(cells, "float64").cast("int64" if whole else "float64")
