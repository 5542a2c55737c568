"""Every role that a column can have: what it must hold, and how its cells become values."""

from collections.abc import Callable
from dataclasses import dataclass

from whichk.io.levels import Levels, Ticks
from whichk.prepare.column import Column, Reading
from whichk.prepare.plan import ColumnPlan
from whichk.prepare.roles import readings


@dataclass(frozen=True)
class Role:
    uses: tuple[str, ...]  # the first is the usual one
    needs: str = "anything"  # what its columns hold, in words
    holds: Callable[[Column], bool] = lambda column: True  # the same as a test
    read: Callable[[Column, ColumnPlan], Reading] | None = None


def _numbers(column: Column) -> bool:
    return column.is_numbers or readings.is_yes_or_no(column) or bool(column.scale)


def _levels(column: Column) -> bool:
    return column.is_numbers or isinstance(column.reader, Levels)


def _ticks(column: Column) -> bool:
    return isinstance(column.reader, Ticks) or (_levels(column) and column.n_levels <= 2)


def _texts(column: Column) -> bool:
    return column.kind != "number"


MEASURES = frozenset(["measure", "rating", "vector"])  # each is clustered as one number
CATEGORIES = frozenset(["category", "ticks"])  # and these as a 0 or 1 for each level
LOG_ROLES = ("order", "quantity", "price", "amount")
_ANY_USE = ("cluster", "profile", "ignore")
ROLES = {
    "measure": Role(_ANY_USE, "numbers", _numbers, readings.measure),
    "rating": Role(_ANY_USE, "a few answers that have an order", _levels, readings.rating),
    "category": Role(_ANY_USE, "levels that rows share", _levels, readings.category),
    "ticks": Role(_ANY_USE, "a tick or a blank, or lists of options", _ticks, readings.ticks),
    "vector": Role(_ANY_USE, "numbers", _numbers, readings.measure),
    "text": Role(("ignore", "profile", "cluster"), "texts", _texts),
    "date": Role(("profile", "ignore")),
    **dict.fromkeys(LOG_ROLES, Role(_ANY_USE)),
    "id": Role(("ignore",)),
    "private": Role(("ignore",)),
}
