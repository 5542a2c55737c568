"""What one column holds. Every guess about it is made from this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import FEWEST_ROWS, MOST_LEVELS, OTHER, Levels, Reader, Ticks, recoded
from whichk.io.numbers.reading import Numbers
from whichk.io.numbers.scan import Facts
from whichk.io.spelling import Spelling, is_missing
from whichk.io.table import Declared, Kind, Table, TextCounts
from whichk.prepare.encoding.steps import Range, within
from whichk.prepare.names import words_of
from whichk.prepare.plan import Level, as_level
from whichk.prepare.platforms import is_export, platform_role
from whichk.prepare.summary import sample_rows
from whichk.rows.streamed import Matrix
from whichk.words import listing

_SAMPLE_ROWS, _SAMPLE_VALUES = 50_000, 2**22


@dataclass(frozen=True)
class Reading:
    """How a column's cells become values, and what that changes in the numbers that were first read."""

    reader: Reader | None  # None for a column that holds neither numbers nor levels
    missing: tuple[Range, ...] = ()  # the numbers that are gaps
    mapping: dict[float, float] = field(default_factory=dict)  # new values for old ones
    other: float | None = None  # for values that the mapping lacks; None keeps them
    gap: float = np.nan  # what the missing numbers become
    before: "Reading | None" = None
    later: tuple[Range, ...] = ()  # further gaps in new rows: whatever lies off a rating's scale

    @property
    def changes(self) -> bool:
        return bool(self.missing or self.mapping or self.other is not None or self.before)

    @property
    def encoded_gaps(self) -> tuple[Range, ...]:
        """The numbers that are still to be blanked once `reader` has read new rows."""
        if isinstance(self.reader, Levels) and not self.reader.keeps_numbers:
            return ()
        own = (each for each in self.missing if not any(a <= each[0] and each[1] <= b for a, b in self.later))
        return (*own, *self.later)

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self.before:
            values = self.before.apply(values)
        if self.missing:
            values = np.where(within(values, self.missing), self.gap, values)
        return recoded(values, self.mapping, self.other) if self.mapping or self.other is not None else values


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    words: list[str]  # of its name; none where the table has no names
    kind: Kind
    declared: Declared
    reading: Reading  # the last that was applied
    sample: np.ndarray  # of the same rows in every column, with NaN in the gaps
    facts: Facts  # of all the rows
    counts: TextCounts  # empty where it holds plain numbers
    # What the other columns show about it:
    scale: tuple[Level, ...] = ()  # its answers in order, if they are on a scale
    platform: str | None = None  # "own" or "private", if a survey platform added it to the answers

    @property
    def reader(self) -> Reader | None:
        return self.reading.reader

    @property
    def is_numbers(self) -> bool:
        return isinstance(self.reader, Spelling)

    @cached_property
    def values(self) -> np.ndarray:
        """The distinct values of the sample, rising."""
        return np.unique(self.sample[~np.isnan(self.sample)])

    @cached_property
    def rows(self) -> int:
        """Those of the sample that have a value."""
        return int(np.count_nonzero(~np.isnan(self.sample)))

    @cached_property
    def whole(self) -> bool:
        return self.is_numbers and bool((self.values == np.rint(self.values)).all())

    @property
    def n_levels(self) -> int:
        return max(len(self.values), MOST_LEVELS + 1) if self.facts.levels is None else len(self.facts.levels)

    @cached_property
    def level_rows(self) -> Counter[float]:
        """The rows with each value. Where the values are many, those of the sample."""
        if self.facts.levels is not None:
            return self.facts.levels
        values, rows = np.unique_counts(self.sample[~np.isnan(self.sample)])
        return Counter(dict(zip(values.tolist(), rows.tolist(), strict=True)))

    @cached_property
    def answers(self) -> dict[float, Level]:
        """What each of a few values says: the words of its cells, its value label, or its number."""
        if self.is_numbers:
            return {value: self.text_of(value) for value in self.facts.levels or ()}
        if isinstance(self.reader, Levels):
            names = self.reader.names
            return {value: as_level(names.get(value, value)) for value in self.level_rows if value != OTHER}
        return {}

    @property
    def answer_rows(self) -> dict[Level, int]:
        """The rows that give each of the `answers`."""
        return {said: self.level_rows[value] for value, said in self.answers.items()}

    @property
    def common_answers(self) -> dict[float, Level]:
        """Those that enough rows give to be named in a file."""
        return {value: said for value, said in self.answers.items() if self.level_rows[value] >= FEWEST_ROWS}

    @cached_property
    def texts(self) -> list[str]:
        """Its commonest cells or its value labels, where it holds words."""
        if isinstance(self.reader, Ticks):
            return list(self.reader.options)
        if self.is_numbers:
            return list(map(str, self.answers.values())) if self.is_worded else []
        return [text.strip() for text in self.counts.rows if not is_missing(text)]

    @cached_property
    def is_worded(self) -> bool:
        """Whether all its answers are words in its cells or labels, so that any numbers are mere codes."""
        if self.is_numbers:
            return bool(self.answers) and self.answers.keys() <= self.declared.labels.keys()
        return isinstance(self.reader, Levels)

    def text_of(self, number: float) -> Level:
        return as_level(self.declared.labels.get(number) or number)

    def within(self, low: float, high: float) -> bool:
        return self.is_numbers and low <= self.facts.low <= self.facts.high <= high

    def read_by(self, reading: Reading) -> "Column":
        if not reading.changes:
            return self if reading == self.reading else replace(self, reading=reading)
        sample, facts = reading.apply(self.sample), self.facts
        if facts.levels is None:
            kept = np.count_nonzero(~np.isnan(sample)) / max(self.rows, 1)
            facts = replace(Facts.of(sample), n_rows=facts.n_rows, filled=round(kept * facts.filled))
        else:
            levels: Counter[float] = Counter()
            values = reading.apply(np.array(list(facts.levels), float))
            for value, rows in zip(values.tolist(), facts.levels.values(), strict=True):
                if not np.isnan(value):
                    levels[value] += rows
            low, high = min(levels, default=np.nan), max(levels, default=np.nan)
            facts = replace(facts, levels=levels, low=low, high=high, filled=levels.total())
        return replace(self, reading=reading, sample=sample, facts=facts)


def read_columns(table: Table, numbers: Numbers, run: Run) -> dict[str, Column]:
    n_rows, size = numbers.matrix.parts.n_rows, _SAMPLE_VALUES // max(numbers.matrix.width, 1)
    sample = numbers.matrix.take(sample_rows(n_rows, min(_SAMPLE_ROWS, max(2000, size))), run)
    samples = dict(zip(numbers.readers, np.asfortranarray(sample).T, strict=True))
    on_platform = is_export(table)
    # pandas and R write no name over their index.
    untitled = "col1" if next(iter(table.kinds), "") == "col1" and "col2" not in table.kinds else None
    columns = {}
    for name, kind in table.kinds.items():
        words = ["index"] if name == untitled else words_of(name)
        counts = numbers.counts.get(name, TextCounts(Counter(), n_rows))
        unread = Facts(n_rows, np.nan, np.nan, None, counts.total, 0, ())
        columns[name] = Column(
            name,
            words if table.named else [],
            kind,
            table.declared.get(name, Declared()),
            Reading(numbers.readers.get(name)),
            samples.get(name, np.empty(0)),
            numbers.facts.get(name, unread),
            counts,
            platform=platform_role(name, table) if on_platform else None,
        )
    return columns


def require_numbers(table: Table, numbers: Numbers, names: Sequence[str], cure: str) -> None:
    for name in names:
        if not isinstance(numbers.readers.get(name), Spelling):
            examples = listing(map(repr, dict.fromkeys(table.examples([name])[name][:2])))
            raise ValueError(
                f"Column {name!r} of {table.source} does not hold numbers ({examples}, …). {cure}"
            )


def read_anew(numbers: Numbers, readings: Mapping[str, Reading]) -> Matrix:
    """The matrix after the readings of these columns."""
    pairs = zip(numbers.places(list(readings)), readings.values(), strict=True)
    changes = {place: reading for place, reading in pairs if reading.changes}
    return numbers.matrix.then(partial(_changed, changes)) if changes else numbers.matrix


def _changed(readings: Mapping[int, Reading], part: np.ndarray) -> np.ndarray:
    part = part.copy(order="K")
    for place, reading in readings.items():
        part[:, place] = reading.apply(part[:, place])
    return part
