"""A table that has been read by its plan, from which any choice of columns can be taken."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.events import Events
from whichk.io.levels import Levels, Reader, Ticks
from whichk.io.numbers.reading import first_few
from whichk.prepare.column import Column
from whichk.prepare.described import describe, longest_texts, shown_columns
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Question
from whichk.prepare.encoding.steps import Blank
from whichk.prepare.plan import OUTCOME, ColumnPlan, Plan
from whichk.prepare.questions import gather
from whichk.prepare.roles.table import CATEGORIES, MEASURES
from whichk.prepare.summary import rows_by_content, sample_rows
from whichk.prepare.treatment import log_notes
from whichk.prepare.values import Values
from whichk.rows.base import is_dask
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.streamed import Matrix
from whichk.words import listing

_NOTED_COLUMNS = 4
_HASHED_ROWS, _HASHED_CELLS = 10_000, 2**22  # a larger table is sampled by the numbers of its rows


@dataclass(frozen=True)
class Choices:
    """What the plan leaves for the default rule to settle."""

    measures: tuple[str, ...]
    categories: tuple[str, ...]  # by the names of their `Category`
    required: frozenset[str]  # of both, those that the user said to cluster
    logs: tuple[str, ...]  # measures whose logarithm is only a guess
    doubtful: tuple[str, ...]  # columns that were left out on a guess, though they might be measures


@dataclass(eq=False)
class Planned:
    source: str
    plan: Plan  # in which every column that may be clustered has the use "cluster"
    columns: Mapping[str, Column]  # as the plan reads them, in their order among the features
    required: frozenset[str]  # the user said to cluster these
    doubtful: tuple[str, ...]
    matrix: Matrix  # a column for each of `readers`
    decimal: str | None
    named: bool
    is_array: bool
    notes: tuple[str, ...]  # on the whole table
    column_notes: Mapping[str, list[str]]
    noted_gaps: Mapping[str, Mapping[str, str]]  # for each sentence on guessed gaps, each column's codes
    weights: Any = None  # a column's name, or the weights themselves
    guessed_logs: tuple[str, ...] = ()
    totals: tuple[int, ...] = ()  # the rows that sum up others
    events: Events | None = None  # how a log became this table
    log_plan: Sequence[ColumnPlan] = ()  # of that log's columns

    @cached_property
    def readers(self) -> dict[str, Reader]:
        return {name: reader for name in self.plan.names if (reader := self.columns[name].reader)}

    @property
    def measures(self) -> list[str]:
        """Those that may be clustered."""
        return [each.name for each in self._columns("cluster", MEASURES)]

    @cached_property
    def choices(self) -> Choices:
        categories, required = [], set(self.required.intersection(self.measures))
        for question in self._questions["cluster"]:
            names = [each.name for each in question.categories]
            categories += names
            if not self.required.isdisjoint(question.columns):
                required.update(names)
        return Choices(
            tuple(self.measures), tuple(categories), frozenset(required), self.guessed_logs, self.doubtful
        )

    def usual(self) -> Draft:
        """What is clustered unless a rule finds better: the measures, and any categories that are needed."""
        measures, categories = self.choices.measures, self.choices.categories
        needed = [name for name in categories if name in self.choices.required or not measures]
        return self.select([*measures, *needed], self.guessed_logs, {})

    def sampled(self, size: int, run: Run) -> "Planned":
        """The same table with at most so many rows, in memory."""
        (n_rows, width), few = self.matrix.shape, copy(self)
        is_small = n_rows <= _HASHED_ROWS and n_rows * width <= _HASHED_CELLS
        rows = sample_rows(n_rows, n_rows if is_small else size)
        values = self.matrix.take(rows, run)
        if len(rows) > size:
            rows = rows_by_content(values, size)
            values = values[rows]
        few.matrix = Matrix(HeldParts([values], [len(rows)]), width)
        if not isinstance(self.weights, str | None):
            few.weights = np.asarray(self.weights.compute() if is_dask(self.weights) else self.weights)[rows]
        return few

    def select(self, names: Collection[str], logs: Collection[str], reasons: Mapping[str, str]) -> Draft:
        """Cluster these measures and categories, each category with the rest of its question.

        `logs` are those of the guessed logarithms that stay. `reasons` say why others are left out.
        """
        wanted = set(names)
        questions = tuple(
            question
            for question in self._questions["cluster"]
            if not wanted.isdisjoint([*question.columns, *(each.name for each in question.categories)])
        )
        wanted.update(name for each in questions for name in each.columns)
        features = tuple(name for name in self.columns if name in wanted and name in self.readers)
        plan = self._final_plan(set(features), set(logs), reasons)
        if not features:
            raise self._nothing_to_cluster(plan)
        encoder = Encoder(
            features,
            self.named or self.is_array,
            self.decimal,
            questions=questions,
            words={n: reader for n in features if isinstance(reader := self.readers[n], Levels | Ticks)},
            events=self.events and self.events.only(features),
        )
        if any(gaps := [self.columns[name].reading.encoded_gaps for name in encoder.measures]):
            encoder = encoder.then(Blank.of(gaps))
        return Draft(
            plan,
            encoder,
            self._values(plan, features),
            partial(describe, plan, encoder, self.columns, self._all_questions),
            (*self._notes(features), *log_notes(plan, self.guessed_logs)),
            self.is_array,
            self.named,
            tuple(each for each in self.log_plan if each.column not in plan),
        )

    def beside(self, matrix: Any, encoder: Encoder, run: Run) -> Draft:
        """Cluster a matrix that has a row for each of the table's. The table's own columns describe them."""
        n_rows = matrix.shape[0]
        own = self.matrix.take(np.arange(n_rows), run) if self.readers else np.empty((n_rows, 0))
        held = replace(self, matrix=Matrix(HeldParts([own], [n_rows]), self.matrix.width))
        values = held._values(self.plan, ()).then(partial(replace, features=matrix))
        described = partial(describe, self.plan, encoder, self.columns, self._all_questions)
        return Draft(self.plan, encoder, values, described, self._notes(()))

    def _columns(self, use: str, roles: Collection[str]) -> list[Column]:
        read = (each for each in self.columns.values() if each.reader)
        return [
            each for each in read if self.plan[each.name].use == use and self.plan[each.name].role in roles
        ]

    @cached_property
    def _questions(self) -> dict[str, list[Question]]:
        return {use: gather(self._columns(use, CATEGORIES), self.plan) for use in ("cluster", "profile")}

    @property
    def _all_questions(self) -> list[Question]:
        return [*self._questions["cluster"], *self._questions["profile"]]

    def _values(self, plan: Plan, features: Sequence[str]) -> Parts:
        places, parts = {name: place for place, name in enumerate(self.readers)}, self.matrix.parts
        by_name = isinstance(self.weights, str)
        step = partial(
            Values.of_numbers,
            features=[places[name] for name in features],
            weight_column=places[self.weights] if by_name else None,
            others={name: places[name] for name in shown_columns(plan, self.columns)},
        )
        return parts.then(step, parts.beside(None if by_name else self.weights), parts.starts)

    def _final_plan(self, clustered: set[str], logs: set[str], reasons: Mapping[str, str]) -> Plan:
        why: dict[str, str] = {}
        for question in self._all_questions:
            own = [reasons[each.name] for each in question.categories if each.name in reasons]
            if own or question.form == "one_hot":
                reason = own[-1] if own else f"one-hot column of {question.categories[0].name}"
                why |= dict.fromkeys(question.columns, reason)
        why |= reasons
        records = []
        for record in self.plan:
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

    def _notes(self, features: Sequence[str]) -> tuple[str, ...]:
        named = [*features, self.weights] if isinstance(self.weights, str) else features
        notes = [*self.notes, *first_few(self.column_notes, named)]
        for sentence, codes in self.noted_gaps.items():
            holders = defaultdict(list)
            for name in filter(codes.__contains__, features):
                holders[codes[name]].append(name)
            if taken := [f"{code} in {listing(names, _NOTED_COLUMNS)}" for code, names in holders.items()]:
                notes.append(sentence.format("; ".join(taken)))
        return tuple(notes)

    def _nothing_to_cluster(self, plan: Plan) -> ValueError:
        reasons = listing(f"{each.column} ({each.reason})" for each in plan)
        cure = "Check the file, or name the columns with --columns."
        if any(each.use == "profile" and each.role in CATEGORIES for each in plan):
            cure = "It has only categories. Name them with --columns, or leave out --categories profile."
        elif texts := longest_texts(plan, self.columns):
            cure = f"To find the topics of its texts, add --text {shlex.quote(texts)}."
        if len(plan) == 1 and " " in plan.names[0]:
            cure += " If spaces separate its columns, add --delimiter space."
        return ValueError(
            f"{self.source} has no column of varying numbers or categories to cluster: {reasons}. {cure}"
        )
