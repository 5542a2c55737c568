"""A plan as a CSV file that can be edited in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from whichk.io.formulas import defused
from whichk.io.output import PathLike, atomically, expanded
from whichk.io.readers.encoding import encoding_of
from whichk.prepare.plan import FIELDS, Plan

_MOST_BYTES = 20_000_000
# What a spreadsheet would retype as a number, a date or a boolean, unless it is a plain whole number.
_RETYPED = re.compile(
    r"'|(?!-?[1-9]\d{0,10}$|0$)(?:[-+(.,$€£ ]*\d[^|]*$|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/., ]*\d[^|]*$)",
    re.IGNORECASE,
).match


def write_plan(plan: Plan, path: PathLike, inputs: Iterable[PathLike]) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(f"Cannot write a plan to {path}. End its name with .csv.")
    text = io.StringIO()
    rows = ([_cell(record[field]) for field in FIELDS] for record in plan)
    csv.writer(text, lineterminator="\n").writerows([FIELDS, *rows])
    with atomically(path, inputs) as draft:
        # A spreadsheet needs a byte-order mark to take anything beyond ASCII for UTF-8.
        draft.write_bytes(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))


def read_plan(path: PathLike) -> dict[int, dict[str, str]]:
    """The cells of each row that has any, by the row's number in a spreadsheet."""
    try:
        if expanded(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"{path} is too large to be a plan, whose limit is {_MOST_BYTES:,} bytes.")
        content = expanded(path).read_bytes()
        text = content.decode(encoding_of(content, str(path))).removeprefix("\ufeff")
        delimiter = csv.Sniffer().sniff(text.splitlines()[0], ",;\t").delimiter
        header, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (csv.Error, IndexError):
        header, rows = [], []
    header = [name.strip().lower() for name in header]
    if "column" not in header:
        raise ValueError(
            f"{path} is no plan. It must be a CSV file whose first row holds 'column' and other fields."
        )
    found = {}
    for number, row in enumerate(rows, 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(
                f"Row {number} of {path} has more cells than the first. Check its quotation marks."
            )
        if any(map(str.strip, row)):
            cells = [cell.strip().removeprefix("'") for cell in row] + [""] * len(header)
            found[number] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    return found


def split_list(cell: str) -> list[str]:
    """The items of a cell such as `Low | Medium | High`. Numbers may also be parted by commas."""
    if re.fullmatch(r"\s*-?\d+(\s*[,;]\s*-?\d+)+\s*", cell):
        return re.findall(r"-?\d+", cell)
    items = next(csv.reader([" ".join(cell.splitlines())], delimiter="|", skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = " | ".join(map(_item, value)) if isinstance(value, tuple) else value
    return f"'{text}" if _RETYPED(text) else defused(text)


def _item(value: Any) -> str:
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if "|" in text or text.startswith('"') else text
