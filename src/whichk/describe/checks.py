"""The yes-or-no questions that a tree may ask of a row, each of one column and in its own words."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from math import floor, isfinite, log10
from typing import Any

import numpy as np

from whichk.describe.traits import span
from whichk.prepare.dataset import Dataset
from whichk.prepare.described import Described
from whichk.prepare.encoding.questions import Question
from whichk.prepare.encoding.steps import Blank, Range, within

_MOVED = 0.005  # of the rows, which may change sides for a rounder limit
_RELATIONS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "<=": np.less_equal,
    ">": np.greater,
    "=": np.equal,
    "<>": np.not_equal,
    "ticks": lambda values, bit: np.nan_to_num(values).astype(np.int64) >> int(bit) & 1 == 1,
    "known": lambda values, _: ~np.isnan(values),
}


@dataclass(frozen=True)
class Check:
    """A gap always fails it, as NULL does in SQL."""

    column: str
    relation: str
    value: float
    missing: tuple[Range, ...] = ()
    passed: str = ""  # in words
    failed: str = ""

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (
            ~np.isnan(values) & ~within(values, self.missing) & _RELATIONS[self.relation](values, self.value)
        )


def level_checks(
    question: Question, described: Described, columns: Mapping[str, np.ndarray]
) -> Iterator[Check]:
    """One for each level that has a name of its own, and for each box."""
    for place, category in enumerate(question.categories):
        title = described.title(category.name)
        if question.form in ("boxes", "listed"):
            relation, bit = ("<>", 0) if question.form == "boxes" else ("ticks", place)
            yield Check(question.column_of(place), relation, bit, (), f"{title}: yes", f"{title}: no")
            continue
        for value, text in zip(category.values, category.texts, strict=False):
            others = [each for each in category.texts if each != text]
            rest = f"not {text}"
            if len(others) == 1 and not category.pooled:
                gaps = np.isnan(question.values(np.array([columns[name] for name in question.columns]))).any()
                rest = f"{others[0]}, or missing" if gaps else others[0]
            words = f"{title}: {text}", f"{title}: {rest}"
            if question.form == "column":
                yield Check(question.columns[0], "=", value, (), *words)
            elif value:
                yield Check(question.columns[int(value) - 1], "=", 1, (), *words)


def limit_check(dataset: Dataset, name: str, values: np.ndarray, limit: float, gaps_low: bool) -> Check:
    """Parts these values of a measure near `limit`. Gaps go with the low ones, or else with the high."""
    encoder, described = dataset.encoder, dataset.described
    blank, title, known = encoder.step(Blank), described.title(name), values[~np.isnan(values)]
    check = Check(name, "known", 0, tuple(blank.ranges(encoder.measures.index(name))) if blank else ())
    if not isfinite(limit):
        return replace(check, passed=f"{title} is known", failed=f"{title} is missing")
    limit = _rounded(float(limit), known)
    low, high = f"{title} up to {limit:,.15g}", f"{title} over {limit:,.15g}"
    if key := described.keys.get(name):
        sides = [[text for level, text in key.items() if (level > limit) == above] for above in (False, True)]
        low, high = (f"{title}: {span(texts)}" for texts in sides)
    passed, failed = (high, low) if gaps_low else (low, high)
    if len(known) < len(values):
        failed += ", or missing"
    return replace(check, relation=">" if gaps_low else "<=", value=limit, passed=passed, failed=failed)


def _rounded(limit: float, values: Any) -> float:
    """With the fewest digits that part the values nearly as well, so that it is no one row's value."""
    below = np.count_nonzero(values <= limit)
    size = floor(log10(max(abs(limit), 1e-300)))
    for digits in range(-size - 1, 16 - size):
        spared = 1 if size + digits >= 2 else 0  # no one row is worth a fourth digit
        allowed = min(max(_MOVED * len(values), spared), 0.1 * below, 0.1 * (len(values) - below))
        for near in (round(limit, digits), round(limit - 0.4999 * 10.0**-digits, digits)):
            if abs(np.count_nonzero(values <= near) - below) <= allowed:
                return near + 0.0
    return limit
