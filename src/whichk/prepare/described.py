"""How views show a table's columns: level by level or as numbers, and under which titles."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from whichk.io.levels import Levels
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Category, Question
from whichk.prepare.plan import OUTCOME, Plan
from whichk.prepare.questions import one_column

PROFILED = 200  # left-out columns
LONG_VECTOR = 16  # so many numbers in a list, or in a numbered series beside texts, are an embedding
_FEW_VALUES = 12  # a left-out measure with no more is shown value by value


@dataclass(frozen=True)
class Described:
    """How views show the columns. Those that are not clustered travel in `Values.others`."""

    questions: tuple[Question, ...] = ()  # shown level by level, whether they are clustered or not
    measures: tuple[str, ...] = ()  # the other left-out numbers
    dates: tuple[str, ...] = ()
    keys: Mapping[str, Mapping[float, str]] = field(default_factory=dict)  # the words of each worded rating
    labels: Mapping[str, str] = field(default_factory=dict)
    row_names: str | None = None  # a column of text that names each row
    vector: bool = False  # the features are the elements of one vector, and mean nothing one by one
    outcome: str | None = None  # the column that judges the segments
    text: str | None = None  # a column of texts beside that vector, which describes the clusters

    @cached_property
    def categories(self) -> dict[str, Category]:
        return {each.name: each for question in self.questions for each in question.categories}

    @cached_property
    def columns(self) -> dict[str, str]:
        """The column that each category comes from, or the first of them."""
        return {
            each.name: question.column_of(place)
            for question in self.questions
            for place, each in enumerate(question.categories)
        }

    def title(self, name: str) -> str:
        """What to call a column or a category."""
        return self.labels.get(name, name)


def shown_columns(plan: Plan, columns: Mapping[str, Column]) -> list[str]:
    """Those that views need apart from the clustered measures."""
    read = [each for each in plan if columns[each.column].reader]
    left_out = [each for each in read if each.use == "profile"]
    shown = left_out[:PROFILED] + [each for each in left_out[PROFILED:] if each.reason == OUTCOME]
    shown += [each for each in read if each.use == "cluster" and each.role not in ("measure", "vector")]
    return [each.column for each in shown]


def describe(
    plan: Plan, encoder: Encoder, columns: Mapping[str, Column], gathered: Sequence[Question]
) -> Described:
    """`gathered` are the questions that all the categories and ticks make."""
    shown = shown_columns(plan, columns)
    outcome = next((each.column for each in plan if each.reason == OUTCOME), None)
    at_hand = set(shown)
    questions = [each for each in gathered if at_hand.issuperset(each.columns)]
    keys = {name: key for name in shown if plan[name].role == "rating" and (key := _key(columns[name]))}
    measures, asked = [], {*keys, *(name for each in questions for name in each.columns)}
    for column in (columns[name] for name in shown if name not in asked and plan[name].use == "profile"):
        # An outcome is read by its mean, however few values it has.
        few = 2 if column.name == outcome and plan[outcome].role != "category" else _FEW_VALUES
        if column.facts.levels and (column.n_levels <= few or not column.is_numbers):
            questions.append(one_column(column))
        elif column.is_numbers and plan[column.name].role != "date":
            measures.append(column.name)
    questions = [_for_reading(each, columns[each.columns[0]]) for each in questions]
    for name, key in keys.items():
        questions.append(Question("column", (name,), (Category(name, tuple(key), tuple(key.values())),)))
    places = {name: place for place, name in enumerate(plan.names)}
    questions.sort(key=lambda each: places[each.columns[0]])
    dates = [each.column for each in plan if (each.role, each.use) == ("date", "profile")]
    ids = [each.column for each in plan if (each.role, each.reason) == ("id", "id")]
    text = longest_texts(plan, columns) if _is_embedding(plan) else None
    return Described(
        tuple(questions),
        tuple(measures),
        tuple(name for name in dates if not columns[name].within(0, 1000)),  # not just a month
        keys,
        _labels(plan, questions),
        next((name for name in ids if not columns[name].is_numbers), None),
        bool(text or encoder.embedder or encoder.genes or "vector" in _clustered_roles(plan)),
        outcome,
        encoder.embedder.column if encoder.embedder else text,
    )


def longest_texts(plan: Plan, columns: Mapping[str, Column]) -> str | None:
    """The column of free text with the most words, if it has several in a cell."""
    words = {
        column.name: np.mean([len(text.split()) for text in column.texts])
        for column in (columns[each.column] for each in plan if each.role in ("text", "id"))
        if column.kind == "text" and column.texts
    }
    return max((name for name in words if words[name] >= 3), key=lambda n: (words[n], n), default=None)


def _clustered_roles(plan: Plan) -> set[str]:
    return {each.role for each in plan if each.use == "cluster"}


def _is_embedding(plan: Plan) -> bool:
    """A list, or a long series of numbered measures, which any texts beside it may have been made into."""
    features = [each.column for each in plan if each.use == "cluster"]
    if _clustered_roles(plan) == {"measure"} and len(features) >= LONG_VECTOR:
        return says.are_one_series(features)
    return _clustered_roles(plan) == {"vector"}


def _key(column: Column) -> dict[float, str]:
    """What each value of a rating says, if any of them is words."""
    key = column.reader.names if isinstance(column.reader, Levels) else {}
    return dict(sorted(key.items())) if any(not text.lstrip("-").isdigit() for text in key.values()) else {}


def _for_reading(question: Question, column: Column) -> Question:
    """Levels in the order of their codes, or else of the numbers in their words, as in "18-29", "30-44"."""
    if question.form != "column":
        return question
    [category] = question.categories
    nominal = isinstance(column.reader, Levels) and column.reader.nominal
    pairs = list(zip(category.values, category.texts, strict=False))
    pairs.sort(key=lambda pair: _first_number(pair[1]) if nominal else pair[0])
    values = tuple(value for value, _ in pairs)
    texts = tuple(text for _, text in pairs) + category.texts[len(pairs) :]
    return replace(question, categories=(replace(category, values=values, texts=texts),))


def _first_number(text: str) -> float:
    found = re.search(r"\d[\d,]*", text)
    if not found:
        return np.inf
    number = int(found[0].replace(",", ""))
    return number - 0.5 if re.match(r"<|less|under|up to", text, re.IGNORECASE) else number


def _labels(plan: Plan, questions: Sequence[Question]) -> dict[str, str]:
    """A label that several columns have is followed by each one's name."""
    titles = {each.column: each.label or says.without_instruction(each.column) for each in plan}
    holders = Counter(titles.values())
    labels = {
        name: title if holders[title] == 1 else f"{title} ({name})"
        for name, title in titles.items()
        if title != name
    }
    for question in questions:
        first = plan[question.columns[0]]
        if question.form == "listed" and first.column in labels:
            options = zip(question.categories, first.levels, strict=True)
            labels |= {each.name: f"{labels[first.column]}: {option}" for each, option in options}
        elif question.form == "one_hot" and holders[first.label] == len(question.columns):
            labels[question.categories[0].name] = first.label
    return labels
