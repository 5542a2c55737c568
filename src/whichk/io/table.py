"""What every table offers, whether it is a file or a data frame."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from heapq import nsmallest
from itertools import count, takewhile
from operator import methodcaller
from pathlib import Path
from typing import Any, Literal

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import Reader
from whichk.rows.parts import HeldParts, Parts
from whichk.words import shorten, suggestion

MAX_COLUMNS = 25_000
Kind = Literal["number", "text", "date", "nested"]


@dataclass(frozen=True)
class TextCounts:
    """How often the commonest texts of a column occur. Of equally common ones, the first by alphabet."""

    rows: Counter[str]
    total: int  # of the cells that hold anything

    @classmethod
    def of(cls, rows: Mapping[str, int], total: int, limit: int) -> "TextCounts":
        return cls(
            Counter({text: -n for n, text in nsmallest(limit, ((-n, t) for t, n in rows.items()))}), total
        )

    @property
    def complete(self) -> bool:
        return self.rows.total() == self.total


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. None means: work it out."""

    sheet: str | int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n\0'):
            raise ValueError(f"The delimiter must be one character, such as ';', not {self.delimiter!r}.")


@dataclass(frozen=True)
class Declared:
    """What a file or frame says about one of its columns. It is believed."""

    role: Literal["index", "category", "rating"] | None = None
    order: tuple[str, ...] = ()  # the texts of an ordered categorical, lowest first
    labels: Mapping[float, str] = field(default_factory=dict)  # what the numbers of a column stand for
    missing: tuple[tuple[float, float], ...] = ()  # ranges of codes for no answer, which `read` leaves in
    label: str = ""  # its variable label, or the wording of its question


class Table(ABC):
    """Named columns of equal length. The elements of a list column count as columns: v[0], v[1], ..."""

    def __init__(self, source: str, kinds: dict[str, Kind], *, named: bool = True) -> None:
        self.source = source  # for messages
        self.kinds = kinds
        self.named = named  # False where the names are ours: col1, col2, ...
        self.path: Path | None = None  # which no output may replace
        self.delimiter: str | None = None
        self.notes: list[str] = []
        self.declared: dict[str, Declared] = {}
        self.matrix: Any = None  # a sparse or streamed array, which is clustered in place of any columns
        self.vector: str | None = None  # a list column that is to be clustered alone

    @property
    @abstractmethod
    def parts(self) -> Parts:
        """The rows as a series of `LocalTable`s with these columns, in any order."""

    @abstractmethod
    def examples(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The leading cells of text columns, without the empty ones."""

    def all_texts(self, name: str, run: Run) -> list[str]:
        """Every cell of one column, from all the parts."""
        parts = self.parts.then(methodcaller("texts", name))
        return [text or "" for cells in parts.outcomes(run, "Reading") for text in cells]

    def match(self, name: str) -> str | None:
        """The column of this name, in any letter case and with any word separators."""
        return name if name in self.kinds else self._by_key.get(name_key(name))

    def find(self, wanted: Iterable[object]) -> list[str]:
        """The columns meant by names, patterns such as `dim_*`, or the name of a list column."""
        found: list[str] = []
        for name in map(str, wanted):
            if name not in self.kinds and (elements := self.elements(name)):
                found += elements
            elif column := self.match(name):
                found.append(column)
            elif matches := [n for n in self.kinds if _matches(n, name)]:
                found += matches
            else:
                raise ValueError(
                    f"There is no column {name!r} in {self.source}. {suggestion(name, self.kinds)}"
                )
        return list(dict.fromkeys(found))

    def elements(self, name: str) -> list[str]:
        """The columns that a list column of this name has become."""
        return list(takewhile(self.kinds.__contains__, (f"{name}[{j}]" for j in count())))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {name_key(name): name for name in reversed(self.kinds)}


class LocalTable(Table):
    """A table that one process can read in one go. It is its own only part."""

    @property
    def parts(self) -> Parts:
        return HeldParts([self], [1])

    @abstractmethod
    def read(self, readers: Mapping[str, Reader]) -> np.ndarray:
        """These columns as float64: NaN where a cell is missing, infinite where it cannot be read."""

    @abstractmethod
    def count(self, names: Sequence[str], limit: int) -> dict[str, TextCounts]:
        """The commonest texts of each of these columns."""

    @abstractmethod
    def misfits(self, readers: Mapping[str, Reader]) -> dict[str, list[str]]:
        """Some of the distinct cells of text columns that `read` could not read."""

    @abstractmethod
    def texts(self, name: str) -> list[str | None]:
        """Every cell of one column."""

    def is_large(self) -> bool:
        """Whether it is better streamed than held."""
        return False


def _matches(name: str, pattern: str) -> bool:
    """Brackets may also be meant as they stand, as in `Question [*]`."""
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("[", "[[]"))


def name_key(name: str) -> str:
    """What is left of a name without its letter case and word separators."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def unique_names(headers: Sequence[object]) -> list[str]:
    """A name for each column: blank ones are numbered, and repeats get a suffix."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, header in enumerate(headers, 1):
        name = stem = str(header).strip() or f"col{position}"
        while name in names:
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)


def distinct_names(headers: Sequence[object]) -> list[str]:
    """Names that differ in more than letter case, as DuckDB needs them."""
    names = unique_names(headers)
    lowered = unique_names([name.lower() for name in names])
    return [name + low[len(name.lower()) :] for name, low in zip(names, lowered, strict=True)]


def empty_source(source: str) -> ValueError:
    return ValueError(f"{source} is empty: it needs a row of values for each item.")


def unreadable(source: str, what: str, error: Exception, cure: str = "Check that it is whole") -> ValueError:
    return ValueError(f"Cannot read {source} as {what} ({shorten(str(error), 120)}). {cure}.")


def missing_extra(source: str, extra: str) -> ValueError:
    return ValueError(f"To read {source}, install the extra with: pip install 'whichk[{extra}]'")


def check_width(source: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {width:,} columns, and the limit for a table is {MAX_COLUMNS:,}. "
            "Save the numbers as .npy, or pass them as an array."
        )


def example_rows(width: int) -> int:
    """How many leading rows to look at in Python, so that wide tables cost no more than narrow ones."""
    return min(1000, max(20, 30_000 // max(width, 1)))
