"""Spreadsheets: xlsx, and the older formats that calamine also reads."""

import csv
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from whichk.io.readers.layout import HEAD_ROWS, TAIL_ROWS, find_layout
from whichk.io.readers.text import load_csv
from whichk.io.sql import Database, Sheet, SqlTable
from whichk.io.table import ReadOptions, empty_source
from whichk.words import listing, suggestion


def read_workbook(database: Database, path: Path, options: ReadOptions) -> SqlTable:
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        name, cells = _pick_sheet(workbook, options.sheet, database.source)
    except CalamineError as error:
        raise ValueError(f"Cannot read {database.source} as a workbook ({error}). Save it again.") from None
    grid = [[_text(cell) for cell in row] for row in cells]
    layout = find_layout(grid[:HEAD_ROWS], grid[-TAIL_ROWS:], options.header)
    end = len(grid) - layout.footer
    copy = database.folder / "sheet.csv"
    with copy.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(grid[:end])
    table = load_csv(database, copy, ",", layout)
    table.sheet = Sheet([cells[i] for i in range(layout.skip, end) if "".join(grid[i]).strip(" ")], dict)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        table.notes.insert(
            0, f"Read sheet {name!r} of {listing(workbook.sheet_names)}; --sheet picks another."
        )
    return table


def _pick_sheet(
    workbook: CalamineWorkbook, wanted: str | int | None, source: str
) -> tuple[str, list[list[Any]]]:
    """The sheet asked for by name or number, or else the first that holds a table of numbers."""
    names = workbook.sheet_names
    if wanted is not None:
        known = {str(i): name for i, name in enumerate(names, 1)} | {name.lower(): name for name in names}
        if str(wanted).lower() not in known:
            raise ValueError(f"{source} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")
        names = [known[str(wanted).lower()]]
    filled = []
    for name in names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        if sum(any(type(cell) in (int, float) for cell in row) for row in cells[:HEAD_ROWS]) > 2:
            return name, cells
        if any(str(cell).strip() for row in cells[:HEAD_ROWS] for cell in row):
            filled.append((name, cells))
    if not filled:
        raise empty_source(source)
    return max(filled, key=lambda sheet: len(sheet[1]))


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
