"""Categories as blocks of 0 and 1. Any two levels are equally far apart, however many a column has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.compute.jit import lean_kernel
from whichk.rows.base import kernel_input
from whichk.stored import read_array, read_texts, require

POOLED = "(other)"


@dataclass(frozen=True)
class Category:
    """One feature's levels. Any other value joins the rare levels if there were some, and is else a gap."""

    name: str
    values: tuple[float, ...]
    texts: tuple[str, ...]  # of each value, and last `POOLED` if rare levels share a column
    missing: tuple[float, ...] = ()  # codes for "no answer"

    @classmethod
    def from_dict(cls, document: Any, features: Sequence[str]) -> "Category":
        require(isinstance(document, dict) and document.get("name") in list(features), "categories")
        values, missing = (
            () if document.get(key) == [] else tuple(read_array(document, key, None).tolist())
            for key in ("values", "missing")
        )
        texts = read_texts(document, "texts")
        require(texts and len(texts) - len(values) in (0, 1), "texts")
        return cls(document["name"], values, texts, missing)

    @property
    def pooled(self) -> bool:
        return len(self.texts) > len(self.values)


def level_codes(values: np.ndarray, places: Sequence[int], categories: Sequence[Category]) -> np.ndarray:
    """For the columns at these places, the number of each row's level, or -1 for a gap."""
    most = max(len(each.values) + len(each.missing) for each in categories)
    known, meanings = np.full((len(places), most), np.nan), np.full((len(places), most + 1), -1)
    for i, each in enumerate(categories):
        known[i, : len(each.values) + len(each.missing)] = each.values + each.missing
        meanings[i, : len(each.values)] = range(len(each.values))
        meanings[i, most] = len(each.values) if each.pooled else -1
    codes = np.empty((len(places), len(values)), np.int8)
    _find_levels(kernel_input(np.asarray(values.T[list(places)], np.float64)), known, meanings, codes)
    return codes.T


def one_hot(codes: np.ndarray, categories: Sequence[Category], measures: np.ndarray) -> np.ndarray:
    """The measures, and then a block for each category. A gap is NaN throughout its block."""
    starts = np.cumsum([measures.shape[1], *(len(each.texts) for each in categories)])
    rows = np.zeros((len(codes), starts[-1]), np.float64 if measures.shape[1] else np.float32)
    rows[:, : starts[0]] = measures
    _mark_levels(kernel_input(codes.T), starts, rows)
    return rows


@lean_kernel
def _find_levels(columns: np.ndarray, known: np.ndarray, meanings: np.ndarray, codes: np.ndarray) -> None:
    for j in range(columns.shape[0]):
        for i in range(columns.shape[1]):
            value = columns[j, i]
            code = meanings[j, known.shape[1]] if value == value else -1
            for level in range(known.shape[1]):
                code = meanings[j, level] if value == known[j, level] else code
            codes[j, i] = code


@lean_kernel
def _mark_levels(codes: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> None:
    for i in range(codes.shape[1]):
        for j in range(codes.shape[0]):
            if codes[j, i] >= 0:
                rows[i, starts[j] + codes[j, i]] = 1
            else:
                for at in range(starts[j], starts[j + 1]):
                    rows[i, at] = np.nan
