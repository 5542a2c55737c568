"""The user's say in what is clustered."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number
from typing import Any

from whichk.words import suggestion

Names = str | Iterable[Any] | None


@dataclass(frozen=True)
class Selection:
    plan: Any = None  # as the user gives it, until `prepare` has checked its rows
    columns: Names = None
    ignore: Names = None
    categories: str = "auto"
    missing: Any = None
    log: bool | Names = None  # None: skewed amounts, where the columns are standardised unasked
    transpose: bool = False
    per: str | None = None
    as_of: Any = None
    text: str | None = None
    embedder: Any = None
    feature_names: Names = None
    find_codes: bool = True  # for "no answer", besides those in `missing`
    outcome: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.outcome, str | None):
            raise TypeError("outcome must be the name of a column. Put its values in the table.")
        if self.as_of is not None and self.per is None:
            raise ValueError("as_of is the day to which a log is summed up. Name its id with per (--per).")
        if self.per is not None and self.transpose:
            raise ValueError("A log cannot be transposed. Leave out --per or --transpose.")
        if self.categories not in (known := ("auto", "use", "profile")):
            raise ValueError(
                f"There is no categories {self.categories!r}. {suggestion(str(self.categories), known)}"
            )

    @property
    def takes_all(self) -> bool:
        """Whether an array can be taken whole, with no need to name its columns."""
        named = (self.plan, self.columns, self.ignore, self.missing, self.per, self.text, self.outcome)
        return not self.transpose and all(each is None for each in named)


def as_names(names: Any) -> list[Any]:
    if names is None:
        return []
    return [names] if isinstance(names, str | Number) else list(names)
