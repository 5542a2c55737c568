"""The files of SPSS and Stata, with their value labels and their codes for no answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from whichk.io.readers.frame import FrameTable
from whichk.io.sql import Database
from whichk.io.table import Declared, ReadOptions, check_width, missing_extra, unreadable


def read_spss(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    return _read("read_sav", "an SPSS file", database.source, path, options)


def read_stata(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    return _read("read_dta", "a Stata file", database.source, path, options)


def _read(function: str, what: str, source: str, path: Path, options: ReadOptions) -> FrameTable:
    try:
        import pyreadstat
    except ImportError:
        raise missing_extra(source, "stats") from None
    import pyarrow as pa

    try:
        columns, meta = getattr(pyreadstat, function)(
            str(path), user_missing=True, output_format="dict", encoding=options.encoding
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise unreadable(source, what, error) from None
    check_width(source, len(columns))
    letters = meta.missing_user_values  # Stata's .a to .z
    numbers = {name: _column(cells, letters.get(name, [])) for name, cells in columns.items()}
    table = FrameTable(pa.table(numbers), source)
    for name in letters:  # the labels file keeps them, so its column is one of text
        texts = [_as_stata(cell) for cell in columns[name]]
        table.frame = table.frame.set_column(list(columns).index(name), name, pa.array(texts, "string"))
    for name, kind in table.kinds.items():
        labels = meta.variable_value_labels.get(name, {})
        ranges = meta.missing_ranges.get(name, [])
        if kind == "number" and (labels or ranges):
            table.declared[name] = Declared(
                labels={float(code): text for code, text in labels.items() if not isinstance(code, str)},
                missing=tuple((float(each["lo"]), float(each["hi"])) for each in ranges),
            )
    return table


def _column(cells: Sequence[Any], letters: Sequence[str]) -> Any:
    """Both programs store most whole numbers as floats, and an empty text for a missing one."""
    import pyarrow as pa

    column = pa.array([None if cell == "" or cell in letters else cell for cell in cells], from_pandas=True)
    try:
        return column.cast("int64") if pa.types.is_floating(column.type) else column
    except pa.ArrowInvalid:
        return column


def _as_stata(cell: Any) -> str | None:
    if isinstance(cell, str):
        return f".{cell}"
    return None if cell is None or cell != cell else str(cell).removesuffix(".0")
