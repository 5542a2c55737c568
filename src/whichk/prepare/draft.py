"""What a plan makes of an input, before anything is fitted to its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Category, Question
from whichk.prepare.plan import ColumnPlan, Plan
from whichk.rows.parts import Parts

PROFILED = 200  # left-out columns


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


@dataclass(frozen=True)
class Draft:
    plan: Plan
    encoder: Encoder  # it lacks the steps that are fitted
    values: Parts  # every row of the input, as `Values`
    described: Described = field(default_factory=Described)
    notes: tuple[str, ...] = ()
    is_array: bool = True  # its columns keep their scale unless the user says otherwise
    named: bool = False  # the names are the user's own
    sources: tuple[ColumnPlan, ...] = ()  # the columns of a log that the table sums up, or passes over
