"""Reads a table once and gives each column its role. Any choice of features can then be taken from it."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.events import Events
from whichk.io.numbers.levels import FEWEST_ROWS
from whichk.io.numbers.reading import Numbers, read_numbers
from whichk.io.spelling import Levels, are_plain, level_key
from whichk.io.table import Declared, Table
from whichk.prepare.encoding.one_hot import POOLED, Category
from whichk.prepare.roles import names as says
from whichk.prepare.roles.codes import missing_codes
from whichk.prepare.roles.numbers import Column, number_roles
from whichk.prepare.roles.table import (
    CONSTANT,
    DATE,
    EMPTY,
    ID,
    INDEX,
    MEASURE,
    PERSON,
    RATING,
    TEXT,
    Role,
)
from whichk.prepare.roles.texts import text_role
from whichk.prepare.schema import Schema, Selection, as_names
from whichk.prepare.summary import sample_rows
from whichk.prepare.totals import total_rows
from whichk.prepare.values import Values
from whichk.rows.base import is_dask
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.streamed import Matrix
from whichk.words import Leading, count, listing

_SAMPLE_ROWS, _SAMPLE_VALUES = 50_000, 2**22
BESIDE = "beside the vectors"
_VECTOR = 16  # a list of this many numbers is clustered by itself
_WHO = says.PEOPLE | {"email", "username"}
_PROFILED = 200  # left-out columns


class Columns:
    """`weights` is a column's name or the weights themselves. Without `guess`, any numbers are measures."""

    def __init__(
        self,
        table: Table,
        selection: Selection,
        weights: Any,
        decimal: str | None,
        run: Run,
        *,
        guess: bool = True,
    ) -> None:
        self.source, self.named, self.names = table.source, table.named, list(table.kinds)
        self.events: Events | None = None
        self.is_array, self.notes = False, list(table.notes)
        self.weights = table.find([weights])[0] if isinstance(weights, str) else weights
        self.chosen = None if selection.columns is None else table.find(as_names(selection.columns))
        self.excluded = (
            {} if self.chosen is None else dict.fromkeys(table.kinds.keys() - self.chosen, "not chosen")
        )
        self.excluded |= dict.fromkeys(table.find(as_names(selection.ignore)), "ignored")
        given = [str(each) for each in as_names(selection.missing)]
        self.numbers = numbers = read_numbers(
            table, self.names, run, decimal, missing=list(map(level_key, given)), alike=self.chosen is None
        )
        if numbers.readers and not numbers.matrix.parts.n_rows:
            raise ValueError(f"{table.source} has column names but no rows. It needs a row for each item.")
        if isinstance(weights, str):
            require_numbers(table, numbers, [self.weights], "Name a column of numbers for the weights.")
            self.excluded[self.weights] = "weights"
        self.labels = {name: declared.labels for name, declared in table.declared.items()}
        self.codes: dict[str, list[float]] = {}  # for "no answer": given, declared or found
        self.found_codes: dict[str, list[float]] = {}
        self.serial: set[str] = set()  # numeric ids that never repeat
        self.repeating: set[str] = set()  # numeric ids that have several rows each
        self.roles = {name: text_role(name, numbers) for name in numbers.others}
        codes = [float(each) for each in given if are_plain([each])]
        self.roles |= self._number_roles(table, codes, guess, selection.find_codes, run)
        if guess and self._blank_totals(run):
            self.codes, self.serial, self.repeating = {}, set(), set()
            self.roles |= self._number_roles(table, codes, guess, selection.find_codes, run)
        self.roles |= {name: INDEX for name, each in table.declared.items() if each.role == "index"}
        self.vector = _vector(table) if guess and self.chosen is None else []
        if self.vector:
            self.roles |= {name: MEASURE for name in self.vector if self.roles[name] is not EMPTY}
            others = {name for name in self.names if self.roles[name].use in ("measure", "category")}
            self.excluded = dict.fromkeys(others.difference(self.vector), BESIDE) | self.excluded
        self.is_array = table.vector is not None
        self.measures, self.categories = self._candidates(table)
        self.notes = self._log_note() + self.notes if guess and not selection.per else self.notes

    @property
    def dates(self) -> list[str]:
        """The columns of dates, without those that hold just a month or a weekday."""
        dates = [name for name in self.names if self.roles[name] is DATE]
        return [name for name in dates if name in self.numbers.others or self.numbers.facts[name].low > 1000]

    def select(self, features: Sequence[str]) -> tuple[Schema, Parts]:
        """The schema with these features, and the table as parts of `Values`."""
        numbers, used = self.numbers, set(features)
        left_out = {n: self.excluded.get(n) or self.roles[n].name for n in self.names if n not in used}
        if not features:
            reasons = listing(f"{name} ({reason})" for name, reason in left_out.items())
            cure = "Check the file, or name the columns with --columns."
            if texts := self._longest_texts():
                cure = f"To find the topics of its texts, add --text {shlex.quote(texts)}."
            raise ValueError(
                f"{self.source} has no column of varying numbers or categories to cluster: {reasons}. {cure}"
            )
        schema = Schema(
            list(features), left_out, self.roles, {name: numbers.readers[name] for name in features}
        )
        schema.codes, schema.decimal = self.codes, numbers.decimal
        schema.is_array, schema.named, schema.by_name = self.is_array, self.named, self.named or self.is_array
        weights = [self.weights] if isinstance(self.weights, str) else []
        schema.notes = self.notes + numbers.notes_on([*features, *weights]) + self._code_notes(features)
        schema.categories = tuple(self.category(name) for name in features if name in self.categories)
        schema.levels, schema.events = (
            {each.name: self.levels(each.name) for each in schema.categories},
            self.events,
        )
        self._describe_left_out(schema)
        if (
            len(features) >= _VECTOR
            and len(stems := set(map(says.stem, features))) == 1
            and None not in stems
        ):
            schema.text = self._longest_texts()
            schema.vector = bool(self.vector or schema.text)
        schema.levels = {name: schema.levels[name] for name in self.names if name in schema.levels}
        return schema, as_values(
            numbers, features, [*schema.levels, *schema.other_measures], self.weights, self.codes
        )

    def beside(self, matrix: Any, name: str, run: Run) -> tuple[Schema, Parts]:
        """The same where the features are the columns of a matrix, with a row for each of the table's."""
        left_out = {
            n: self.excluded.get(n) or (BESIDE if self.roles[n].use == "measure" else self.roles[n].name)
            for n in self.names
        }
        schema = Schema(
            [f"{name}[{j}]" for j in range(matrix.shape[1])],
            left_out,
            self.roles,
            notes=self.notes,
            vector=True,
        )
        self._describe_left_out(schema)
        schema.levels.pop(name, None)
        names, by_name = [*schema.levels, *schema.other_measures], isinstance(self.weights, str)
        names += [self.weights] * by_name
        cells = dict(zip(names, self.numbers.take(names, None, run).T, strict=True)) if names else {}
        others = {n: np.where(np.isin(own, self.codes.get(n, [])), np.nan, own) for n, own in cells.items()}
        parts = HeldParts([matrix], [matrix.shape[0]])
        [weights] = parts.beside(cells[self.weights] if by_name else self.weights)
        return schema, HeldParts([replace(Values.of_array(matrix, weights, 0), others=others)], parts.sizes)

    def sampled(self, size: int, run: Run) -> "Columns":
        """The same columns with at most so many rows, in memory."""
        rows, few = sample_rows(self.numbers.matrix.parts.n_rows, size), copy(self)
        few.numbers = copy(self.numbers)
        few.numbers.matrix = Matrix(
            HeldParts([self.numbers.matrix.take(rows, run)], [len(rows)]), len(self.numbers.readers)
        )
        if not (self.weights is None or isinstance(self.weights, str)):
            weights = self.weights.compute() if is_dask(self.weights) else self.weights
            few.weights = np.asarray(weights)[rows]
        return few

    def as_measure(self, name: str) -> "Columns":
        other = copy(self)
        other.categories = [each for each in self.categories if each != name]
        return other

    def category(self, name: str) -> Category:
        levels = self.levels(name)
        rare = [POOLED] * (len(levels) < len(self.numbers.facts[name].levels or ()))
        return Category(name, tuple(levels), (*levels.values(), *rare), tuple(self.codes.get(name, ())))

    def levels(self, name: str) -> dict[float, str]:
        """The levels of a category that enough rows have, each with its text."""
        reader, rows = self.numbers.readers[name], self.numbers.facts[name].levels or Counter()
        texts = (
            reader.names
            if isinstance(reader, Levels)
            else {v: f"{v:.15g}" for v in rows} | dict(self.labels.get(name, {}))
        )
        return {
            value: texts[value] for value in sorted(rows) if value in texts and rows[value] >= FEWEST_ROWS
        }

    def _number_roles(
        self, table: Table, given: list[float], guess: bool, find_codes: bool, run: Run
    ) -> dict[str, Role]:
        numbers = self.numbers
        if not (names := numbers.names):
            return {}
        if not guess:
            self.codes = dict.fromkeys(names, given) if given else {}
            return {name: MEASURE if numbers.facts[name].filled else EMPTY for name in names}
        size = min(_SAMPLE_ROWS, max(2000, _SAMPLE_VALUES // len(numbers.readers)))
        sample = np.asfortranarray(numbers.take(names, sample_rows(numbers.matrix.parts.n_rows, size), run))
        # pandas and R write no name over their index.
        untitled = "col1" if self.names[0] == "col1" and "col2" not in self.names else None
        columns = [
            Column(
                n,
                (["index"] if n == untitled else says.words_of(n)) * table.named,
                own,
                numbers.facts[n],
                table.declared.get(n, Declared()),
                n in numbers.padded,
            )
            for n, own in zip(names, sample.T, strict=True)
        ]
        # Codes that were given or declared go first, so that the search sees the scale without them.
        columns = [self._blanked(each, [*given, *_declared_codes(each)]) for each in columns]
        found = self.found_codes = missing_codes(columns) if find_codes else {}
        columns = [self._blanked(each, found.get(each.name, [])) for each in columns]
        roles = number_roles(columns, table.named)
        for each in (each for each in columns if roles[each.name] is ID):
            rows = np.unique_counts(each.sample[each.sample == each.sample]).counts
            self.serial |= {each.name} if len(rows) == each.rows and says.says_id(each.words) else set()
            # In a sample of a long log, an id that has many rows may still show just one.
            if _repeats(rows.tolist(), each.rows * each.rows // each.facts.filled):
                self.repeating.add(each.name)
        worded = [
            name for name in names if isinstance(numbers.readers[name], Levels) and roles[name] is MEASURE
        ]
        return roles | dict.fromkeys(worded, RATING)

    def _blank_totals(self, run: Run) -> bool:
        """Rows that sum up others keep their places, without values."""
        measures = [name for name in self.numbers.names if self.roles[name] is MEASURE]
        if not len(rows := total_rows(self.numbers, measures, run)):
            return False
        weights = self.weights if isinstance(self.weights, str) else None
        self.numbers.blank(rows, [name for name in self.numbers.readers if name != weights], run)
        where = f"(row {listing(rows + 1)})"
        self.notes.append(f"Took no values from {count(len(rows), 'row')} of totals {where}.")
        return True

    def _blanked(self, column: Column, codes: list[float]) -> Column:
        if not codes:
            return column
        self.codes[column.name] = sorted({*self.codes.get(column.name, []), *codes})
        sample, facts = np.where(np.isin(column.sample, codes), np.nan, column.sample), column.facts
        levels = facts.levels and Counter(
            {value: n for value, n in facts.levels.items() if value not in codes}
        )
        rest = np.array(list(levels)) if levels else sample
        low, high = (float(extreme.reduce(rest, initial=np.nan)) for extreme in (np.fmin, np.fmax))
        facts = self.numbers.facts[column.name] = replace(facts, levels=levels, low=low, high=high)
        return replace(column, sample=sample, facts=facts)

    def _candidates(self, table: Table) -> tuple[list[str], list[str]]:
        """The measures, and the categories that could join them. A named column is one or the other."""
        names = [
            name
            for name in self.chosen or self.names
            if name not in self.excluded and self.roles[name] is not EMPTY
        ]
        measures, categories = (
            [name for name in names if self.roles[name].use == use] for use in ("measure", "category")
        )
        numeric = [name for name in names if name not in self.numbers.others]
        if self.chosen is not None:
            nominal = [
                name
                for name in names
                if name in self.numbers.others
                and name in self.numbers.readers
                and not self.numbers.facts[name].misfits
            ]
            categories = [name for name in names if name in {*categories, *nominal}]
            measures = [name for name in names if name not in categories]
            cure = "Nor has it levels that enough rows share to be a category. Leave it out."
            require_numbers(table, self.numbers, measures, cure)
        if not measures and len(categories) < 3 and set(categories) <= set(numeric):
            # With nothing better, a doubtful column of numbers is what the user came with.
            doubtful = [
                name
                for name in numeric
                if self.roles[name].use != "none" or not says.says_id(says.words_of(name))
            ]
            return [name for name in doubtful if self.roles[name] not in (CONSTANT, INDEX)], []
        return measures, categories

    def _code_notes(self, features: Sequence[str]) -> list[str]:
        by_codes: dict[str, list[str]] = {}
        for name in filter(self.found_codes.__contains__, features):
            by_codes.setdefault(" and ".join(f"{code:.0f}" for code in self.found_codes[name]), []).append(
                name
            )
        marks = "; ".join(f"{codes} in {listing(names, 4)}" for codes, names in by_codes.items())
        return [f"Took {marks} for missing, as lying off the scale; --keep-strays does not."] if marks else []

    def _describe_left_out(self, schema: Schema) -> None:
        """Note how a profile is to show each left-out column: by its levels, by its median, or not at all."""
        shown = [
            name for name in schema.left_out if self.roles[name].use != "none" and name in self.numbers.facts
        ]
        for name in shown[:_PROFILED]:
            role, levels = self.roles[name], self.numbers.facts[name].levels
            if levels and (len(levels) <= 12 or role.use == "category" or name in self.numbers.others):
                schema.levels[name] = self.levels(name)
            elif name not in self.numbers.others and role is not DATE:
                schema.other_measures.append(name)
        texts = (name for name in schema.left_out if name in self.numbers.others and self.roles[name] is ID)
        schema.row_names = next(texts, None)

    def _longest_texts(self) -> str | None:
        """The column of free text with the most words, if it has several in a cell and most cells differ."""
        counts = self.numbers.counts
        free = [
            name
            for name in counts
            if self.roles[name] in (TEXT, ID) and name in self.numbers.others and counts[name].rows
        ]
        words = {name: np.mean([len(text.split()) for text in counts[name].rows]) for name in free}
        return max((name for name in words if words[name] >= 3), key=words.__getitem__, default=None)

    def _log_note(self) -> list[str]:
        """A note if the rows look like events: an id of people repeats, or any id does beside a date."""
        dated = DATE in self.roles.values()
        ids = {name: says.words_of(name) for name, role in self.roles.items() if role in (ID, PERSON, TEXT)}
        people = [name for name in ids if any(word.removesuffix("id") in _WHO for word in ids[name])]
        for name in people + [name for name in ids if dated and says.says_id(ids[name])]:
            if name in self.repeating or (
                name in self.numbers.counts
                and _repeats(list(self.numbers.counts[name].rows.values()), self.numbers.counts[name].total)
            ):
                cure = f"To cluster by {name} instead, add --per {shlex.quote(name)}."
                return [Leading(f"{name} repeats, as in a log, so these are clusters of events. {cure}")]
        return []


def _declared_codes(column: Column) -> list[float]:
    ranges = column.declared.missing
    return [value for value in column.values.tolist() if any(low <= value <= high for low, high in ranges)]


def _vector(table: Table) -> list[str]:
    """The elements of the one long list of numbers that a table has, such as an embedding."""
    lists = Counter(name.rpartition("[")[0] for name in table.kinds if name.endswith("]"))
    long = [table.vector] if table.vector else [name for name, n in lists.items() if n >= _VECTOR]
    return [name for name in table.kinds if name.startswith(f"{long[0]}[")] if len(long) == 1 else []


def _repeats(commonest: Sequence[int], total: int) -> bool:
    """Whether many values of an id each have several rows."""
    several = [n for n in commonest if n > 1]
    return len(several) >= 10 and (2 * sum(several) > total or len(several) == len(commonest))


def as_values(
    numbers: Numbers,
    features: Sequence[str],
    others: Sequence[str] = (),
    weights: Any = None,
    codes: Mapping[str, list[float]] | None = None,
) -> Parts:
    parts, by_name = numbers.matrix.parts, isinstance(weights, str)
    step = partial(
        Values.of_numbers,
        features=numbers.places(features),
        weight_column=numbers.places([weights])[0] if by_name else None,
        others={
            name: (place, (codes or {}).get(name))
            for name, place in zip(others, numbers.places(others), strict=True)
        },
        misfits=any(facts.misfits for facts in numbers.facts.values()),
    )
    return parts.then(step, parts.beside(None if by_name else weights), parts.starts)


def require_numbers(table: Table, numbers: Numbers, names: Sequence[str], cure: str) -> None:
    for name in names:
        if name in numbers.others:
            examples = listing(map(repr, dict.fromkeys(table.examples([name])[name][:2])))
            raise ValueError(
                f"Column {name!r} of {table.source} does not hold numbers ({examples}, …). {cure}"
            )
