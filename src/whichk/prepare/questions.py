"""Gathers columns into questions: tick boxes that belong together, and the one-hot columns of a category."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from whichk.io.levels import FEWEST_ROWS, MOST_LEVELS, Levels, Ticks
from whichk.prepare.column import Column
from whichk.prepare.encoding.questions import POOLED, Category, Question
from whichk.prepare.encoding.steps import Range
from whichk.prepare.plan import NO_TICKS, ColumnPlan, Plan

_MOST_FLAGS = 2000  # more are gathered only by their names
_BREAKS = re.compile(r"[_=.:\- \[]+")
_OPTION = re.compile(r"\s*\[.*\]$|\s+[-–]\s.*|(?:[_.]|: )[^_.:]*$|(?<=\d)[a-z]$")


def gather(columns: Sequence[Column], plan: Plan) -> list[Question]:
    """The questions that these columns of categories and ticks make, in the order of their first columns."""
    ticks = [each for each in columns if plan[each.name].role == "ticks"]
    flags = [each for each in columns if plan[each.name].role == "category" and _is_zero_or_one(each)]
    found = [_listed(each, plan) for each in ticks if isinstance(each.reader, Ticks)]
    whole = Counter(_question_of(each.column) for each in plan if each.role == "ticks")
    for name, boxes in _tick_boxes(ticks).items():
        found.append(_boxes(boxes, plan, is_whole=len(boxes) == whole[name]))
    found += [_one_hot(prefix, group, plan) for prefix, group in _one_hot_groups(flags)]
    gathered = {name for question in found for name in question.columns}
    rest = (each for each in columns if each.name not in gathered)
    found += [one_column(each, plan[each.name].weight) for each in rest]
    places = {each.name: place for place, each in enumerate(columns)}
    return sorted(found, key=lambda question: min(map(places.__getitem__, question.columns)))


def one_column(column: Column, weight: float = 1.0) -> Question:
    if column.is_numbers or (column.declared.labels and column.kind == "number"):
        texts = {value: str(column.text_of(value)) for value in column.level_rows}
    else:
        texts = column.reader.names if isinstance(column.reader, Levels) else {}
    category = _category(column.name, column.level_rows, texts, weight, column.reading.encoded_gaps)
    return Question("column", (column.name,), (category,))


def _tick_boxes(columns: Iterable[Column]) -> dict[str, list[Column]]:
    """The columns that each hold one box, by their question."""
    boxes = defaultdict(list)
    for column in columns:
        if not isinstance(column.reader, Ticks):
            boxes[_question_of(column.name)].append(column)
    return boxes


def _question_of(heading: str) -> str:
    """A heading without its option, as in "Hobbies - Golf", "Hobbies [Golf]" or "Q5_2"."""
    return _OPTION.sub("", heading, count=1)


def skipped_boxes(columns: Mapping[str, Column], records: Mapping[str, ColumnPlan]) -> set[str]:
    """Those who never saw a question left its boxes blank, which is not the same as declining each."""
    if not (ticks := [columns[name] for name, each in records.items() if each.role == "ticks"]):
        return set()
    questions = [boxes for boxes in _tick_boxes(ticks).values() if len(boxes) > 1]
    questions += [[each] for each in ticks if isinstance(each.reader, Ticks)]
    asked = (
        columns[name] for name, each in records.items() if each.role in ("measure", "rating", "category")
    )
    others = [column for column in asked if np.isnan(column.sample).any()]
    return {box.name for boxes in questions if _were_skipped(boxes, others) for box in boxes}


def _were_skipped(boxes: Sequence[Column], others: Iterable[Column]) -> bool:
    """Whether the rows without any tick are mostly those that left some other question blank."""
    unticked = ~np.any([np.nan_to_num(each.sample) != 0 for each in boxes], axis=0)
    for gaps in (np.isnan(each.sample) for each in others):
        both = np.count_nonzero(gaps & unticked)
        if both >= max(FEWEST_ROWS, 0.9 * gaps.sum(), 0.5 * unticked.sum()):
            return True
    return False


def _category(
    name: str,
    rows: Counter[float],
    texts: Mapping[float, str],
    weight: float,
    missing: tuple[Range, ...] = (),
) -> Category:
    """The commonest levels come first, so that renumbering the codes changes nothing."""
    common = [value for value in rows if value in texts and rows[value] >= FEWEST_ROWS]
    values = sorted(common, key=lambda value: (-rows[value], texts[value].lower()))[: MOST_LEVELS - 1]
    named = [texts[value] for value in values]
    if len(values) < len(rows):
        named.append(POOLED)
    return Category(name, tuple(values), tuple(named), missing, weight)


def _tick(name: str, weight: float) -> Category:
    return Category(name, (0.0, 1.0), ("no", "yes"), weight=weight)


def _boxes(boxes: Sequence[Column], plan: Plan, is_whole: bool) -> Question:
    """Only all of a question's boxes can show that a row has no tick."""
    records = [plan[each.name] for each in boxes]
    skips = is_whole and all(NO_TICKS in each.missing for each in records)
    categories = tuple(_tick(each.column, each.weight) for each in records)
    return Question("boxes", tuple(each.column for each in records), categories, skips)


def _listed(column: Column, plan: Plan) -> Question:
    record = plan[column.name]
    categories = tuple(_tick(f"{column.name}: {option}", record.weight) for option in record.levels)
    return Question("listed", (column.name,), categories, NO_TICKS in record.missing)


def _one_hot(prefix: str, flags: Sequence[Column], plan: Plan) -> Question:
    texts = {float(place): each.name.removeprefix(prefix).rstrip("]") for place, each in enumerate(flags, 1)}
    rows = Counter({float(place): each.level_rows[1.0] for place, each in enumerate(flags, 1)})
    rows[0.0] = min(each.facts.filled for each in flags) - rows.total()
    name = prefix.rstrip("_=.:- [") or " / ".join(sorted(texts.values())[:3])
    name = f"{name} (one-hot)" if name in plan else name
    weight = max(plan[each.name].weight for each in flags)
    category = _category(name, +rows, texts | {0.0: "(none)"}, weight)
    return Question("one_hot", tuple(each.name for each in flags), (category,))


def _is_zero_or_one(column: Column) -> bool:
    nominal = isinstance(column.reader, Levels) and column.reader.nominal
    return not nominal and column.facts.levels is not None and column.facts.levels.keys() == {0.0, 1.0}


def _one_hot_groups(flags: Sequence[Column]) -> list[tuple[str, list[Column]]]:
    """Flags of which no row has two: those whose names start alike, and then any that cover most rows."""
    by_prefix = defaultdict(list)
    for column in flags:
        for match in _BREAKS.finditer(column.name):
            by_prefix[column.name[: match.end()]].append(column)
    groups, left = [], dict.fromkeys(flags)
    for prefix in sorted(by_prefix, key=lambda each: (len(each), each)):
        group = [each for each in by_prefix[prefix] if each in left]
        if len(group) > 1 and _exclude_each_other(group):
            groups.append((prefix, group))
            left = {each: None for each in left if each not in group}
    if 3 <= len(left) <= _MOST_FLAGS:
        groups += [("", group) for group in _unnamed_groups(list(left))]
    return groups


def _exclude_each_other(flags: Sequence[Column]) -> bool:
    """No row has two, although chance would give several rows that, or else every row has one."""
    ones = np.array([each.sample == 1 for each in flags])
    held, shares = ones.sum(axis=0), ones.mean(axis=1)
    by_chance = len(held) * (shares.sum() ** 2 - shares @ shares) / 2
    return bool(held.max() == 1 and (held.min() == 1 or by_chance >= 2 * FEWEST_ROWS))


def _unnamed_groups(flags: list[Column]) -> list[list[Column]]:
    ranked = sorted(flags, key=lambda each: (-each.level_rows[1.0], each.name))
    ones = np.array([each.sample == 1 for each in ranked], np.float32)
    meet, free, groups = ones @ ones.T > 0, np.ones(len(ranked), bool), []
    for first in range(len(ranked)):
        members, apart = [first], free & ~meet[first] & free[first]
        apart[first] = False
        while apart.any():
            members.append(int(apart.argmax()))
            apart &= ~meet[members[-1]]
            apart[members[-1]] = False
        group = [each for each in flags if each in {ranked[i] for i in members}] if len(members) > 2 else []
        if group and ones[members].sum() >= 0.6 * ones.shape[1] and _exclude_each_other(group):
            free[members] = False
            groups.append(group)
    return groups
