"""Excel workbooks."""

import datetime
import io
import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from whichk.io.writers.labelled import Labelled
from whichk.io.writers.types import cast, column_types

_ROWS, _COLUMNS, _TEXT, _DIGITS = 1_048_575, 16_384, 32_767, 15
_FIRST_DAY = (1900, 3)  # a sheet has no dates before 1900, and miscounts those before its March
_TIME_OR_TEXT = "UNION(moment TIMESTAMP, spelled VARCHAR)"
_STYLES = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """XlsxWriter spells a float with 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def write_workbook(labelled: Labelled, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    table = labelled.table
    if labelled.n_rows > _ROWS or len(table.headers) + len(labelled.added) > _COLUMNS:
        raise ValueError(
            f"A sheet holds only {_ROWS:,} rows of {_COLUMNS:,} columns. Write .csv or .parquet."
        )
    # In memory, as a zip archive that fails half way on disk complains again when it is collected.
    packed = io.BytesIO()
    workbook = Workbook(packed, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet, styles = workbook.add_worksheet(), table.sheet.formats() if table.sheet else {}
    style = cache(lambda pattern: workbook.add_format({"num_format": pattern}) if pattern else None)
    try:
        for i, row in enumerate(_rows(labelled)):
            for j, cell in enumerate(row):
                _write_cell(sheet, i, j, cell, styles.get((i - 1, j)), style)
        workbook.close()
    except FileCreateError as error:
        # XlsxWriter leaves its archive open. Let it go now, while the buffer that it writes to is open too.
        traceback.clear_frames(error.args[0].__traceback__)
        raise error.args[0] from None
    finally:
        with suppress(OSError):
            sheet.row_data_fh.close()
    path.write_bytes(packed.getbuffer())


def _rows(labelled: Labelled) -> Iterator[Sequence[Any]]:
    table = labelled.table
    yield [*table.headers, *labelled.added]
    if table.sheet is not None:
        added = table.database.rows(labelled.select([]))
        yield from ([*row, *new] for row, new in zip(table.sheet.rows, added, strict=True))
        return
    types = column_types(table)
    cursor = table.database.connection.execute(
        labelled.select(list(map(_fetched, cast(table, types), types)))
    )
    while rows := cursor.fetchmany(4096):
        yield from rows


def _fetched(cell: str, kind: str) -> str:
    """What a sheet has no type for comes as text."""
    if kind == "JSON":
        return f"({cell} ->> '$')"
    if kind == "FLOAT":
        return f"{cell}::VARCHAR::DOUBLE"
    if kind == "TIMESTAMP_NS":  # Python's times end at microseconds
        moment, text = (f"{cell}::{form}::{_TIME_OR_TEXT}" for form in ("TIMESTAMP", "VARCHAR"))
        return f"if(epoch_ns({cell}) % 1000 = 0, {moment}, {text})"
    if "TIME ZONE" in kind or kind.startswith(("STRUCT", "MAP", "UNION", "BLOB")) or kind.endswith("]"):
        return f"{cell}::VARCHAR"
    return cell


def _write_cell(
    sheet: Any, i: int, j: int, cell: Any, pattern: str | None, style: Callable[..., Any]
) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(i, j, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 10**_DIGITS
    ):
        sheet.write_number(i, j, _Exact(cell), style(pattern))
    elif isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= _DIGITS:
        decimals = "0" * -int(cell.as_tuple().exponent)
        sheet.write_number(i, j, _Exact(cell), style(f"0.{decimals}".removesuffix(".")))
    elif type(cell) in _STYLES and _fits_a_sheet(cell):
        sheet.write_datetime(i, j, cell, style(pattern or _STYLES[type(cell)]))
    elif cell is not None and (text := f"{cell:f}" if isinstance(cell, Decimal) else str(cell)):
        if len(text) > _TEXT:
            raise ValueError(f"Row {i} has a cell of over {_TEXT:,} characters. Write .csv or .parquet.")
        sheet.write_string(i, j, text)


def _fits_a_sheet(moment: Any) -> bool:
    """A sheet counts in milliseconds, from 1900."""
    if isinstance(moment, datetime.timedelta):
        return moment.days >= 0 and not moment.microseconds % 1000
    too_early = isinstance(moment, datetime.date) and (moment.year, moment.month) < _FIRST_DAY
    return not (too_early or getattr(moment, "microsecond", 0) % 1000)
