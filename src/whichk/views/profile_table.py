"""The whole profile as one table: flat rows, a CSV file or a formatted workbook."""

import csv
import io
from collections.abc import Iterable
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from whichk.describe.profile import TOO_FEW, Profile
from whichk.describe.whole_profile import ColumnProfile
from whichk.io.formulas import defused
from whichk.io.levels import FEWEST_ROWS
from whichk.io.output import PathLike, atomically
from whichk.io.table import unique_names
from whichk.stored import plain
from whichk.views.suffixes import checked_suffix

_LEAD = ["column", "figure", "use", "separation"]


class _Line(NamedTuple):
    cells: list[Any]  # those of `_LEAD`, a value for each cluster and for all rows, and each cluster's index
    is_share: bool


class ProfileTable:
    """Without `members`, a cluster of a few rows has only its size."""

    def __init__(
        self, profile: Profile, columns: list[ColumnProfile], stability: np.ndarray, members: bool
    ) -> None:
        order = self._order = profile.order
        shown = (profile.tally.sizes >= FEWEST_ROWS) | members
        titles = [profile.names[i] if profile.names else f"cluster {i}" for i in order]
        labels = profile.described.labels
        indices = [f"index of {title}" for title in titles]
        self.header = unique_names([*_LEAD, *titles, "all rows", *indices, *(["label"] if labels else [])])
        phrases = [phrase if fit else TOO_FEW for phrase, fit in zip(profile.phrases, shown, strict=True)]
        about = {
            "number": (range(len(order)), None),
            "rows": (profile.sizes.tolist(), int(profile.sizes.sum())),
            "share": (profile.shares.tolist(), 1.0),
            "stability": (stability.tolist(), None),
            "what sets it apart": (phrases, None),
        }
        self.lines: list[_Line] = []

        def add(cells: list[Any], is_share: bool = False) -> None:
            cells = [None if isinstance(cell, float) and not isfinite(cell) else cell for cell in cells]
            cells += [None] * (len(self.header) - len(cells))
            cells[-1] = labels.get(cells[0]) if labels else cells[-1]
            self.lines.append(_Line(cells, is_share))

        for name, (values, overall) in about.items():
            add(["(cluster)", name, None, None, *(values[i] for i in order), overall], name == "share")
        for column in columns:
            for each in column.figures:
                own, index = np.where(shown, [each.by_cluster, each.index], np.nan)[:, order].tolist()
                lead = [column.name, each.name, column.use, float(column.separation)]
                add([*lead, *own, plain(each.overall), *index], each.is_share)
            if not column.figures:
                add([column.name, None, column.use])

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, line.cells, strict=True)) for line in self.lines]

    def as_csv(self) -> str:
        text = io.StringIO()
        rows = [self.header, *(line.cells for line in self.lines)]
        csv.writer(text, lineterminator="\n").writerows(map(_for_csv, row) for row in rows)
        return text.getvalue()

    def write(self, path: PathLike, inputs: Iterable[PathLike]) -> None:
        is_workbook = checked_suffix(path, "profile") == ".xlsx"
        with atomically(path, inputs) as draft:
            draft.write_bytes(self._as_workbook() if is_workbook else self._as_csv_file())

    def _as_csv_file(self) -> bytes:
        """A spreadsheet needs a byte-order mark to take anything beyond ASCII for UTF-8."""
        text = self.as_csv()
        return text.encode("ascii" if text.isascii() else "utf-8-sig")

    def _as_workbook(self) -> bytes:
        from xlsxwriter import Workbook

        content, k, first = io.BytesIO(), len(self._order), len(_LEAD)
        with Workbook(content, {"in_memory": True}) as book:
            sheet = book.add_worksheet("Profile")
            heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"})
            styles = {
                (number, top): book.add_format(
                    {"num_format": number, "top": 4 * top, "text_wrap": True, "valign": "top"}
                )
                for number in ("@", "0%", "0.0%", "#,##0", "#,##0.00", "0.0000")
                for top in (False, True)
            }
            for j, title in enumerate(self.header):
                sheet.write_string(0, j, title, heading)
            for i, line in enumerate(self.lines, 1):
                starts = i > 1 and line.cells[0] != self.lines[i - 2].cells[0]
                numbers = ["@", "@", "@", "0%", *[_number_format(line, k)] * (k + 1), *["#,##0"] * k]
                for j, (cell, number) in enumerate(zip(line.cells, [*numbers, "@"], strict=False)):
                    write = sheet.write_string if isinstance(cell, str) else sheet.write
                    write(i, j, cell, styles[number, starts])
            scale = {
                "type": "3_color_scale",
                "min_color": "#C9AEDB",
                "mid_color": "#FFFFFF",
                "max_color": "#8FCB9F",
            }
            for end, value in (("min", 0), ("mid", 100), ("max", 200)):
                scale |= {f"{end}_type": "num", f"{end}_value": value}  # type: ignore[dict-item]
            sheet.conditional_format(1, first + k + 1, len(self.lines), first + 2 * k, scale)
            for start, stop, width in (
                (0, 0, 26),
                (1, 2, 19),
                (3, 3, 11),
                (first, first + k, 20),
                (first + k + 1, first + 2 * k, 12),
                (first + 2 * k + 1, first + 2 * k + 1, 60),
            ):
                sheet.set_column(start, stop, width)
            sheet.freeze_panes(1, 2)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)
        return content.getvalue()


def _number_format(line: _Line, k: int) -> str:
    sizes = [abs(value) for value in line.cells[len(_LEAD) :][: k + 1] if isinstance(value, int | float)]
    if line.is_share:
        return "0.0%"
    if max(sizes, default=0) >= 100 or not any(size % 1 for size in sizes):
        return "#,##0"
    return "#,##0.00" if max(sizes) >= 0.1 else "0.0000"


def _for_csv(cell: Any) -> Any:
    if isinstance(cell, float):
        return f"{cell:.0f}" if abs(cell) >= 1e5 else f"{cell:.6g}"
    return defused(cell) if isinstance(cell, str) else cell
