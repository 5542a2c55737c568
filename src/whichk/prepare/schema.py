"""What each column of the input is, and which are clustered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from whichk.io.embedding import Embedder
from whichk.io.events import Events
from whichk.io.spelling import Reader
from whichk.prepare.encoding.one_hot import Category
from whichk.prepare.roles.table import Role
from whichk.words import suggestion

Names = str | Iterable[Any] | None


@dataclass(frozen=True)
class Selection:
    """The user's say in what is clustered."""

    columns: Names = None
    ignore: Names = None
    transpose: bool = False
    categories: str = "auto"
    missing: Any = None
    per: str | None = None
    text: str | None = None
    embedder: Any = None
    feature_names: Names = None
    find_codes: bool = True  # for "no answer", besides those in `missing`

    def __post_init__(self) -> None:
        if self.categories not in (known := ("auto", "use", "profile")):
            raise ValueError(
                f"There is no categories {self.categories!r}. {suggestion(str(self.categories), known)}"
            )

    @property
    def takes_all(self) -> bool:
        """Whether an array can be taken whole, with no need to name its columns."""
        return not self.transpose and all(
            each is None for each in (self.columns, self.ignore, self.missing, self.per, self.text)
        )


@dataclass
class Schema:
    features: list[str]
    left_out: dict[str, str] = field(default_factory=dict)  # name: reason
    roles: Mapping[str, Role] = field(default_factory=dict)  # of a table's columns
    readers: Mapping[str, Reader] = field(default_factory=dict)  # how each feature's cells become numbers
    codes: Mapping[str, list[float]] = field(default_factory=dict)  # for "no answer"
    categories: tuple[Category, ...] = ()  # those among the features
    events: Events | None = None
    levels: dict[str, dict[float, str]] = field(default_factory=dict)  # the common ones of each category
    other_measures: list[str] = field(default_factory=list)  # the other left-out numbers that a profile shows
    row_names: str | None = None  # a column of text that names each row
    vector: bool = False  # the features are the elements of one vector, and mean nothing one by one
    text: str | None = None  # a column of texts beside that vector, which describes the clusters
    embedder: Embedder | None = None  # that made the vector from the text
    is_array: bool = True  # nothing is guessed about an array's columns
    named: bool = False  # the names are the user's own
    by_name: bool = False  # new rows are matched to the features by name
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)


def as_names(names: Names) -> list[Any]:
    return [] if names is None else [names] if isinstance(names, str | int | float) else list(names)
