"""Every role that a column can have."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Role:
    name: str  # also the reason that is given when the column is left out
    use: Literal["measure", "category", "profile", "none"]  # a category is clustered only where it helps
    guessed: bool = False  # it is a column of numbers that might be a measure after all


MEASURE = Role("measure", "measure")
RATING = Role("rating", "measure")
FLAG = Role("two-valued flag", "category")
CATEGORY = Role("text", "category")
CODE = Role("category code", "category", guessed=True)
LABEL = Role("label", "profile", guessed=True)
YEAR = Role("year", "profile", guessed=True)
DATE = Role("date", "profile", guessed=True)
GAPPY = Role("mostly empty", "profile", guessed=True)
ID = Role("id", "none", guessed=True)
POSTCODE = Role("postcode", "none", guessed=True)
ROW_NUMBER = Role("row number", "none")
INDEX = Role("index", "none")
PERSON = Role("names of people", "none")
TEXT = Role("text", "none")
NESTED = Role("nested", "none")
CONSTANT = Role("constant", "none")
EMPTY = Role("empty", "none")


def repeat_of(name: str) -> Role:
    return Role(f"repeats {name}", "none")
