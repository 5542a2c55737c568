"""Spreadsheets: xlsx, and the older formats that calamine also reads."""

import csv
import datetime
import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from whichk.io.readers.layout import HEAD_ROWS, TAIL_ROWS, Row, find_layout
from whichk.io.readers.text import load_csv
from whichk.io.sql import Database, Sheet, SqlTable
from whichk.io.table import ReadOptions, check_width, empty_source, unreadable
from whichk.words import listing, suggestion

_LEAST_SHARE = 1 / 3  # of the fullest sheet's cells; a cover or a codebook has fewer
_PADDING = "000+"
_TYPES = {
    frozenset([bool]): "BOOLEAN",
    frozenset([int]): "BIGINT",
    frozenset([float]): "DOUBLE",
    frozenset([int, float]): "DOUBLE",
    frozenset([datetime.date]): "DATE",
    frozenset([datetime.time]): "TIME",
    frozenset([datetime.datetime]): "TIMESTAMP",
    frozenset([datetime.date, datetime.datetime]): "TIMESTAMP",
}


def read_workbook(database: Database, path: Path, options: ReadOptions) -> SqlTable:
    name, corner, cells, notes = _pick_sheet(path, options.sheet, database.source)
    styled = cache(partial(_styled_cells, path, name, corner, database.source))
    # Calamine gives midnight for a date before 1900.
    if re.search(f'formatCode="{_PADDING}"', _styles(path)) or any(datetime.time() in row for row in cells):
        for (i, j), (style, value) in styled().items():
            if re.fullmatch(_PADDING, style) and _text(value).isdigit():
                cells[i][j] = _text(value).zfill(len(style))
            elif isinstance(value, datetime.datetime) and value.year < 1900:
                cells[i][j] = value.date() if value.time() == datetime.time() else value
    grid = [
        list(map(_text, row)) if any(str(cell).strip() for cell in row) else [""] * len(row) for row in cells
    ]
    check_width(database.source, len(grid[0]))
    layout = find_layout(grid[:HEAD_ROWS], grid[-TAIL_ROWS:], options.header)
    rows, layout = range(layout.skip, len(grid) - layout.footer), replace(layout, skip=0)
    copy = _write(database.folder / "sheet.csv", (grid[i] for i in rows))
    table = load_csv(database, copy, ",", layout)
    table.notes[:0] = notes
    kept = {i: place for place, i in enumerate(i for i in rows if any(grid[i]))}
    data = [cells[i] for i in kept]
    table.sheet = Sheet(
        data,
        lambda: [_sql_type(row[j] for row in data) for j in range(layout.width)],
        lambda: {(kept[i], j): style for (i, j), (style, _) in styled().items() if i in kept},
    )
    return table


def _pick_sheet(
    path: Path, wanted: str | int | None, source: str
) -> tuple[str, tuple[int, int], list[list[Any]], list[str]]:
    """The name, top left corner and cells of the sheet asked for, or else of the first full visible one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        candidates = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        if wanted is not None:
            known = {str(i): name for i, name in enumerate(names, 1)} | {name.lower(): name for name in names}
            if str(wanted).lower() not in known:
                raise ValueError(f"{source} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")
            candidates = [known[str(wanted).lower()]]
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates]
    except CalamineError as error:
        raise unreadable(source, "a workbook", error, "Save it again") from None
    grids = [sheet.to_python(preserve_errors=True) for sheet in sheets]
    sizes = list(map(_fullness, grids)) if len(grids) > 1 else [1] * len(grids)
    for sheet, cells, size in zip(sheets, grids, sizes, strict=True):
        cells = [[getattr(cell, "value", cell) for cell in row] for row in cells]  # of errors such as #N/A
        if size >= _LEAST_SHARE * max(sizes) and any(
            str(c).strip() for row in cells[:HEAD_ROWS] for c in row
        ):
            note = f"Read sheet {sheet.name!r} of {listing(names)}; --sheet picks another."
            return sheet.name, sheet.start or (0, 0), cells, [note] if wanted is None and names[1:] else []
    raise empty_source(source)


def _fullness(cells: list[list[Any]]) -> float:
    """The filled cells. A text counts for little the first time, as a codebook or a cover is made of such."""
    texts = {cell for row in cells for cell in row if isinstance(cell, str) and cell}
    return sum(len(row) - row.count("") for row in cells) - 0.75 * len(texts)


def _styles(path: Path) -> str:
    """The style sheet of an .xlsx file, to see quickly whether openpyxl has anything to find."""
    import zipfile

    if not zipfile.is_zipfile(path):
        return ""
    with zipfile.ZipFile(path) as archive:
        found = {"xl/styles.xml", "xl/workbook.xml"} <= set(archive.namelist())
        return archive.read("xl/styles.xml").decode(errors="replace") if found else ""


def _styled_cells(
    path: Path, name: str, corner: tuple[int, int], source: str
) -> dict[tuple[int, int], tuple[str, Any]]:
    """The format and value of each number that has a format. Calamine lacks them, and openpyxl is slow."""
    if not re.search(r'numFmtId="[1-9]', _styles(path)):
        return {}
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheet = load_workbook(file, read_only=True, data_only=True)[name]
            sheet.reset_dimensions()  # some programs write them wrongly
            return {
                (cell.row - 1 - corner[0], cell.column - 1 - corner[1]): (cell.number_format, cell.value)
                for row in sheet.iter_rows()
                for cell in row
                if cell.value is not None and cell.data_type in "nd" and cell.number_format != "General"
            }
    except Exception as error:  # openpyxl has no common class of errors
        raise unreadable(source, "a workbook", error, "Save it again") from None


def _sql_type(cells: Iterable[Any]) -> str:
    kinds = (
        int if type(c) is float and c.is_integer() and abs(c) < 1e15 else type(c) for c in cells if c != ""
    )
    return _TYPES.get(frozenset(kinds), "VARCHAR")


def _write(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return path


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
