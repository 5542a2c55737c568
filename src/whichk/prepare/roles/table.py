"""Every role that a column can have: what it must hold, and how its cells become values."""

from collections.abc import Callable
from dataclasses import dataclass

from whichk.io.levels import Levels, Ticks
from whichk.prepare.column import Column, Reading
from whichk.prepare.plan import ColumnPlan
from whichk.prepare.roles import readings


@dataclass(frozen=True)
class Role:
    needs: str  # what its columns hold, in words
    holds: Callable[[Column], bool]  # the same as a test
    uses: tuple[str, ...]  # the first is the usual one
    read: Callable[[Column, ColumnPlan], Reading] | None = None


def _anything(column: Column) -> bool:
    return True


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
    "measure": Role("numbers", _numbers, _ANY_USE, readings.measure),
    "rating": Role("a few answers that have an order", _levels, _ANY_USE, readings.rating),
    "category": Role("levels that rows share", _levels, _ANY_USE, readings.category),
    "ticks": Role("a tick or a blank, or lists of options", _ticks, _ANY_USE, readings.ticks),
    "vector": Role("numbers", _numbers, _ANY_USE, readings.measure),
    "text": Role("texts", _texts, ("ignore", "profile", "cluster")),
    "date": Role("dates", _anything, ("profile", "ignore")),
    "order": Role("the ids of a log's orders", _anything, _ANY_USE),
    "quantity": Role("the quantities of a log", _anything, _ANY_USE),
    "price": Role("the prices of a log", _anything, _ANY_USE),
    "amount": Role("the money of a log", _anything, _ANY_USE),
    "id": Role("ids", _anything, ("ignore",)),
    "private": Role("what is never shown", _anything, ("ignore",)),
}
