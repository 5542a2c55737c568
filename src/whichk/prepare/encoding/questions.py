"""Categories as blocks of 0 and 1. Any two levels are equally far apart, however many a question has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from whichk.prepare.encoding.steps import Range, within
from whichk.stored import FARTHEST, read_array, read_texts, require

POOLED = "(other)"


@dataclass(frozen=True)
class Category:
    """One set of levels. Any other value joins the rare levels if there were some, and is else a gap."""

    name: str
    values: tuple[float, ...]
    texts: tuple[str, ...]  # of each value, and last `POOLED` if rare levels share a column
    missing: tuple[Range, ...] = ()  # codes for "no answer"
    weight: float = 1.0  # what its block holds in place of 1

    @classmethod
    def from_dict(cls, document: Any) -> "Category":
        require(isinstance(document, dict) and isinstance(document.get("name"), str), "categories")
        values = () if document.get("values") == [] else tuple(read_array(document, "values", None).tolist())
        texts, weight = read_texts(document, "texts"), read_array(document, "weight").item()
        require(texts and len(texts) - len(values) in (0, 1), "texts")
        require(weight > 0, "weight")
        missing = [] if document.get("missing") == [] else read_array(document, "missing", None, 2).tolist()
        return cls(document["name"], values, texts, tuple(map(tuple, missing)), weight)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"missing": np.clip(self.missing, -FARTHEST, FARTHEST)}

    @property
    def pooled(self) -> bool:
        return len(self.texts) > len(self.values)


@dataclass(frozen=True)
class Question:
    """The categories that one question gives, however it is spread over columns."""

    form: str  # one of `FORMS`
    columns: tuple[str, ...]
    categories: tuple[Category, ...]
    skips: bool = False  # a row without any tick did not answer

    @classmethod
    def from_dict(cls, document: Any, features: Sequence[str]) -> "Question":
        require(isinstance(document, dict) and document.get("form") in list(FORMS), "questions")
        require(isinstance(document.get("categories"), list), "questions")
        require(document.get("skips") in (True, False), "questions")
        form, columns = document["form"], read_texts(document, "columns")
        categories = tuple(map(Category.from_dict, document["categories"]))
        shapes = {"column": (1, 1), "one_hot": (len(columns), 1), "boxes": (len(columns),) * 2}
        shape = shapes.get(form, (1, min(len(categories), 53)))
        require(columns and categories and set(columns) <= set(features), "columns")
        require(shape == (len(columns), len(categories)), "categories")
        return cls(form, columns, categories, document["skips"])

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"categories": [each.to_dict() for each in self.categories]}

    def column_of(self, place: int) -> str:
        """The column that the category at this place comes from, or the first of them."""
        return self.columns[place if self.form == "boxes" else 0]

    def values(self, cells: np.ndarray) -> np.ndarray:
        """A row of values for each category, from a row of cells for each column."""
        return FORMS[self.form](self, cells)

    def means(self, shares: Sequence[np.ndarray]) -> np.ndarray:
        """The mean of each column, from the shares of each category's levels. A list of options has none."""
        if self.form == "listed":
            return np.full((len(shares[0]), 1), np.nan)
        if self.form == "one_hot":
            values = np.array(self.categories[0].values)
            return shares[0][:, : len(values)] @ (values[:, None] == np.arange(1, len(self.columns) + 1))
        known = [own[:, : len(each.values)] for own, each in zip(shares, self.categories, strict=True)]
        pairs = zip(known, self.categories, strict=True)
        return np.column_stack([own @ each.values / own.sum(axis=1).clip(1e-12) for own, each in pairs])


def _column(question: Question, cells: np.ndarray) -> np.ndarray:
    [category] = question.categories
    return np.where(within(cells, category.missing), np.nan, cells) if category.missing else cells


def _one_hot(question: Question, cells: np.ndarray) -> np.ndarray:
    """The place of the column that holds the 1, counting from 1, or 0 if none does."""
    ones = cells == 1
    places = np.arange(1.0, len(cells) + 1) @ ones
    valid = (ones | (cells == 0)).all(axis=0) & (ones.sum(axis=0) < 2)
    return np.where(valid, places, np.nan)[None]


def _boxes(question: Question, cells: np.ndarray) -> np.ndarray:
    return _answered(question, np.nan_to_num(cells) != 0)


def _listed(question: Question, cells: np.ndarray) -> np.ndarray:
    """Each option is one bit of the cell's number."""
    bits = np.arange(len(question.categories))[:, None]
    return _answered(question, np.nan_to_num(cells).astype(np.int64) >> bits & 1)


def _answered(question: Question, ticks: np.ndarray) -> np.ndarray:
    return np.where(ticks.any(axis=0) | (not question.skips), ticks, np.nan)


FORMS: dict[str, Callable[[Question, np.ndarray], np.ndarray]] = {
    "column": _column,
    "one_hot": _one_hot,
    "boxes": _boxes,
    "listed": _listed,
}


def level_codes(question: Question, cells: np.ndarray) -> np.ndarray:
    """For each category and row, the number of its level, or -1 for a gap."""
    values = question.values(cells)
    codes = np.zeros(values.shape, np.int8)
    for own, category, found in zip(values, question.categories, codes, strict=True):
        # With so few levels, a comparison for each is several times quicker than a search.
        for place, value in enumerate(category.values, 1):
            found += (own == value).view(np.int8) * np.int8(place)
        if category.pooled:
            found[(found == 0) & ~np.isnan(own)] = len(category.texts)
    return codes - 1


def one_hot(codes: np.ndarray, categories: Sequence[Category], measures: np.ndarray) -> np.ndarray:
    """The measures, and then a block for each category. A gap is NaN throughout its block."""
    starts = np.cumsum([measures.shape[1], *(len(each.texts) for each in categories)])
    rows = np.empty((len(codes), starts[-1]), np.float64 if measures.shape[1] else np.float32)
    rows[:, : starts[0]] = measures
    for own, category, (start, stop) in zip(codes.T, categories, pairwise(starts), strict=True):
        blocks = (category.weight * np.eye(stop - start + 1, stop - start)).astype(rows.dtype)
        blocks[-1] = np.nan
        rows[:, start:stop] = blocks.take(own, axis=0)
    return rows
