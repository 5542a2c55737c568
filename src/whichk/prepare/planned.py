"""A table that has been read by its plan, from which any choice of columns can be taken."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.events import Events
from whichk.io.levels import Levels, Ticks
from whichk.io.numbers.reading import first_few
from whichk.prepare import names as says
from whichk.prepare import notes
from whichk.prepare.column import Column
from whichk.prepare.draft import PROFILED, Described, Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Category, Question
from whichk.prepare.encoding.steps import Blank
from whichk.prepare.plan import OUTCOME, ColumnPlan, Plan
from whichk.prepare.planning import Decided
from whichk.prepare.questions import gather, one_column
from whichk.prepare.roles.table import ROLES
from whichk.prepare.summary import sample_rows
from whichk.prepare.values import Values
from whichk.rows.base import is_dask
from whichk.rows.parts import HeldParts
from whichk.rows.streamed import Matrix
from whichk.words import listing

LONG_VECTOR = 16  # so many numbers in a list, or in a numbered series beside texts, are an embedding
_FEW_VALUES = 12  # a left-out measure with no more is shown value by value


@dataclass(frozen=True)
class Choices:
    """What the plan leaves for the default rule to settle."""

    measures: tuple[str, ...]
    categories: tuple[str, ...]  # by the names of their `Category`
    required: frozenset[str]  # of both, those that the user said to cluster
    logs: tuple[str, ...]  # measures whose logarithm is only a guess
    doubtful: tuple[str, ...]  # columns that were left out on a guess, though they might be measures


@dataclass(frozen=True, eq=False)
class Planned:
    source: str
    decided: Decided
    matrix: Matrix  # a column for each of `decided.readings`, as those give it
    weights: Any  # a column's name, or the weights themselves
    guessed_logs: tuple[str, ...]
    notes: tuple[str, ...]  # on the whole table
    column_notes: Mapping[str, list[str]]
    decimal: str | None
    named: bool
    is_array: bool
    totals: tuple[int, ...] = ()  # the rows that sum up others
    events: Events | None = None  # how a log became this table
    log_plan: Sequence[ColumnPlan] = ()  # of that log's columns

    @cached_property
    def choices(self) -> Choices:
        decided, questions = self.decided, self._questions("cluster")
        measures = [each.column for each in self._records("cluster", "measure")]
        required = decided.required.intersection(measures) | {
            each.name
            for question in questions
            if not decided.required.isdisjoint(question.columns)
            for each in question.categories
        }
        categories = tuple(each.name for question in questions for each in question.categories)
        return Choices(tuple(measures), categories, required, self.guessed_logs, decided.doubtful)

    @property
    def usual(self) -> list[str]:
        """What is clustered unless a rule finds better: the measures, and any categories that are needed."""
        measures, categories = self.choices.measures, self.choices.categories
        return [*measures, *(name for name in categories if name in self.choices.required or not measures)]

    def sampled(self, size: int, run: Run) -> "Planned":
        """The same table with at most so many rows, in memory."""
        rows, weights = sample_rows(self.matrix.parts.n_rows, size), self.weights
        if not (weights is None or isinstance(weights, str)):
            weights = np.asarray(weights.compute() if is_dask(weights) else weights)[rows]
        matrix = Matrix(HeldParts([self.matrix.take(rows, run)], [len(rows)]), self.matrix.width)
        few = replace(self, matrix=matrix, weights=weights)
        few.__dict__["_gathered"] = self._gathered
        return few

    def select(self, names: Collection[str], logs: Collection[str], reasons: Mapping[str, str]) -> Draft:
        """Cluster these measures and categories, each category with the rest of its question.

        `logs` are those of the guessed logarithms that stay. `reasons` say why others are left out.
        """
        wanted = set(names)
        questions = [
            each
            for each in self._questions("cluster")
            if not wanted.isdisjoint([*each.columns, *(category.name for category in each.categories)])
        ]
        clustered = {name for each in questions for name in each.columns} | (
            wanted & self.decided.readings.keys()
        )
        plan = self._final_plan(clustered, set(logs), reasons)
        features = [name for name in self.decided.order if name in clustered]
        if not features:
            raise self._nothing_to_cluster(plan)
        readings = self.decided.readings
        encoder = Encoder(
            tuple(features),
            self.named or self.is_array,
            self.decimal,
            questions=tuple(questions),
            words={n: reader for n in features if isinstance(reader := readings[n].reader, Levels | Ticks)},
            events=self.events and self.events.only(features),
        )
        if any(gaps := [readings[name].encoded_gaps for name in encoder.measures]):
            encoder = encoder.then(Blank.of(gaps))
        described = self._described(plan, encoder)
        step = partial(
            Values.of_numbers,
            features=[self._places[name] for name in features],
            weight_column=self._places[self.weights] if isinstance(self.weights, str) else None,
            others={name: self._places[name] for name in _shown_columns(described)},
        )
        parts = self.matrix.parts
        values = parts.then(
            step, parts.beside(None if isinstance(self.weights, str) else self.weights), parts.starts
        )
        sources = tuple(each for each in self.log_plan if each.column not in plan)
        said = self._notes(features) + notes.on_logs(plan, self.guessed_logs)
        return Draft(
            plan, encoder, values, described, (*self.notes, *said), self.is_array, self.named, sources
        )

    def beside(self, matrix: Any, encoder: Encoder, run: Run) -> Draft:
        """Cluster a matrix that has a row for each of the table's. The table's own columns describe them."""
        plan = self.decided.plan
        described = replace(
            self._described(plan, encoder),
            vector=True,
            text=encoder.embedder.column if encoder.embedder else None,
        )
        by_name = isinstance(self.weights, str)
        names = [*_shown_columns(described), *([self.weights] if by_name else [])]
        cells = self.matrix.take(np.arange(matrix.shape[0]), run) if names else np.empty((0, 0))
        others = {name: cells[:, self._places[name]] for name in names}
        parts = HeldParts([matrix], [matrix.shape[0]])
        [weights] = parts.beside(others[self.weights] if by_name else self.weights)
        values = HeldParts([replace(Values.of_array(matrix, weights, 0), others=others)], parts.sizes)
        return Draft(plan, encoder, values, described, (*self.notes, *self._notes([])))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.decided.readings)}

    @cached_property
    def _gathered(self) -> dict[str, list[Question]]:
        decided = self.decided
        return {
            use: gather(
                [decided.columns[r.column] for r in self._records(use, "category")],
                decided.plan,
                decided.readings,
            )
            for use in ("cluster", "profile")
        }

    def _questions(self, use: str) -> list[Question]:
        return self._gathered[use]

    def _records(self, use: str, encoding: str) -> list[ColumnPlan]:
        records = (self.decided.plan[name] for name in self.decided.order if name in self.decided.readings)
        return [each for each in records if each.use == use and ROLES[each.role].encoding == encoding]

    def _final_plan(self, clustered: set[str], logs: set[str], reasons: Mapping[str, str]) -> Plan:
        questions = [*self._questions("cluster"), *self._questions("profile")]
        why = {
            name: f"one-hot column of {question.categories[0].name}"
            for question in questions
            if question.form == "one_hot"
            for name in question.columns
        }
        for question in questions:
            for reason in filter(None, (reasons.get(each.name) for each in question.categories)):
                why |= dict.fromkeys(question.columns, reason)
        why |= reasons
        records = []
        for record in self.decided.plan:
            name = record.column
            reason = record.reason if record.reason == OUTCOME else why.get(name, record.reason)
            if name not in clustered:
                use = "profile" if record.use == "cluster" else record.use
                record = replace(record, use=use, log=False, reason=reason)
            elif record.use != "cluster":
                record = replace(record, role="measure", use="cluster", reason="measure")
            elif name in logs or name in why:
                record = replace(record, log=record.log or name in logs, reason=reason)
            records.append(record)
        return Plan(records)

    def _described(self, plan: Plan, encoder: Encoder) -> Described:
        columns, readings = self.decided.columns, self.decided.readings
        outcome = next((each.column for each in plan if each.reason == OUTCOME), None)
        shown = [each.column for each in plan if each.use == "profile" and each.column in readings]
        shown = [name for place, name in enumerate(shown) if place < PROFILED or name == outcome]
        wanted = {*shown, *encoder.features}
        questions = [*self._questions("cluster"), *self._questions("profile")]
        questions = [each for each in questions if not wanted.isdisjoint(each.columns)]
        if tried := {
            name for name in encoder.measures if name in plan and self.decided.plan[name].use != "cluster"
        }:
            questions = [each for each in questions if tried.isdisjoint(each.columns)]
        keys = {
            name: key
            for name in plan.names
            if name in wanted and plan[name].role == "rating" and (key := _key(columns[name]))
        }
        measures, gathered = [], {*keys, *(name for each in questions for name in each.columns)}
        for column in (columns[name] for name in shown if name not in gathered):
            # An outcome is read by its mean, however few values it has.
            few = 2 if column.name == outcome and plan[outcome].role != "category" else _FEW_VALUES
            if column.facts.levels and (column.n_levels <= few or not column.is_numbers):
                questions.append(one_column(column, readings[column.name]))
            elif column.is_numbers and plan[column.name].role != "date":
                measures.append(column.name)
        questions = [_for_reading(each, columns[each.columns[0]]) for each in questions]
        questions += [_answers(name, key) for name, key in keys.items()]
        places = {name: place for place, name in enumerate(plan.names)}
        questions.sort(key=lambda each: places[each.columns[0]])
        dates = [each.column for each in plan if (each.role, each.use) == ("date", "profile")]
        ids = [each.column for each in plan if each.role == "id" and each.reason != "postcode"]
        text = self._longest_texts(plan) if _is_embedding(plan, encoder) else None
        return Described(
            tuple(questions),
            tuple(measures),
            tuple(name for name in dates if not columns[name].within(0, 1000)),  # not just a month
            keys,
            _labels(plan, questions),
            next((name for name in ids if not columns[name].is_numbers and plan[name].reason == "id"), None),
            bool(text) or any(each.role == "vector" and each.use == "cluster" for each in plan),
            outcome,
            text,
        )

    def _notes(self, features: Sequence[str]) -> list[str]:
        named = [*features, *([self.weights] if isinstance(self.weights, str) else [])]
        return [
            *first_few(self.column_notes, named),
            *notes.on_codes(self.decided.found_codes, features),
            *notes.on_skips(self.decided.skipped, features),
        ]

    def _longest_texts(self, plan: Plan) -> str | None:
        """The column of free text with the most words, if it has several in a cell."""
        words = {}
        for record in plan:
            column = self.decided.columns[record.column]
            if (
                record.role in ("text", "id")
                and column.kind == "text"
                and not column.is_numbers
                and column.counts
            ):
                words[column.name] = np.mean([len(text.split()) for text in column.counts.rows] or 0)
        return max((name for name in words if words[name] >= 3), key=lambda n: (words[n], n), default=None)

    def _nothing_to_cluster(self, plan: Plan) -> ValueError:
        reasons = listing(f"{each.column} ({each.reason})" for each in plan)
        cure = "Check the file, or name the columns with --columns."
        if any(each.use == "profile" and each.role in ("category", "ticks") for each in plan):
            cure = "It has only categories. Name them with --columns, or leave out --categories profile."
        elif texts := self._longest_texts(plan):
            cure = f"To find the topics of its texts, add --text {shlex.quote(texts)}."
        if len(plan) == 1 and " " in plan.names[0]:
            cure += " If spaces separate its columns, add --delimiter space."
        return ValueError(
            f"{self.source} has no column of varying numbers or categories to cluster: {reasons}. {cure}"
        )


def _is_embedding(plan: Plan, encoder: Encoder) -> bool:
    """A list, or a long series of numbered measures, which any texts beside it may have been made into."""
    roles = {plan[name].role for name in encoder.features if name in plan}
    if roles == {"measure"} and len(encoder.features) >= LONG_VECTOR:
        stems = set(map(says.stem, encoder.features))
        return len(stems) == 1 and None not in stems
    return roles == {"vector"}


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
    values, texts = (
        [value for value, _ in pairs],
        [*(text for _, text in pairs), *category.texts[len(pairs) :]],
    )
    return replace(question, categories=(replace(category, values=tuple(values), texts=tuple(texts)),))


def _first_number(text: str) -> float:
    found = re.search(r"\d[\d,]*", text)
    if not found:
        return np.inf
    return int(found[0].replace(",", "")) - 0.5 * bool(re.match(r"<|less|under|up to", text, re.IGNORECASE))


def _answers(name: str, key: Mapping[float, str]) -> Question:
    return Question("column", (name,), (Category(name, tuple(key), tuple(key.values())),))


def _shown_columns(described: Described) -> list[str]:
    return [*(name for each in described.questions for name in each.columns), *described.measures]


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
