"""How a row's values become the numbers that are clustered. It is fitted once, and applied to any rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from whichk.io.events import Events
from whichk.io.levels import MOST_OPTIONS, Levels, Ticks
from whichk.io.memory import array_names
from whichk.prepare.encoding.genes import Genes
from whichk.prepare.encoding.questions import Category, Question, level_codes, one_hot
from whichk.prepare.encoding.steps import STEPS, Blank, Globe, KeepColumns, Step
from whichk.rows.base import is_sparse
from whichk.stored import read_array, read_texts, require

if TYPE_CHECKING:
    from whichk.io.embedding import Embedder

_BLOCK_CELLS, _FEWEST_ROWS = 24_000, 32
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class Encoder:
    """An encoded row holds the measures after each of the `steps`, and then a block for each category."""

    features: tuple[str, ...]
    named: bool = False  # whether new rows are matched to the features by name
    decimal: str | None = None  # of the file that was read, for new cells that can be read two ways
    steps: tuple[Step, ...] = ()
    questions: tuple[Question, ...] = ()  # the features that are no measures
    words: Mapping[str, Levels | Ticks] = field(default_factory=dict)  # how words become numbers
    events: Events | None = None  # how a log becomes the rows, if the input was one
    embedder: "Embedder | None" = None  # how a text becomes the features, if it does
    genes: Genes | None = None  # how a cell's expression does

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Encoder":
        """Read what `to_dict` gave. Raises ValueError if it is damaged."""
        width = document.get("features")
        counted = type(width) is int and 0 < width <= 10**8
        features = tuple(array_names(document["features"])) if counted else read_texts(document, "features")
        require(0 < len(set(features)) == len(features), "features")
        require(document.get("named") in (True, False), "named")
        require(document.get("decimal", ...) in (None, ".", ","), "decimal")
        for key, kind in (("steps", list), ("questions", list), ("words", dict)):
            require(isinstance(document.get(key), kind), key)
        questions = tuple(Question.from_dict(each, features) for each in document["questions"])
        asked = [name for each in questions for name in each.columns]
        require(len(set(asked)) == len(asked), "questions")
        words = {name: _read_words(each) for name, each in document["words"].items()}
        events = document.get("events") and Events.from_dict(document["events"])
        encoder = cls(features, document["named"], document["decimal"], (), questions, words, events or None)
        if document.get("embedder") is not None:
            from whichk.io.embedding import Embedder

            encoder = replace(encoder, embedder=Embedder.from_dict(document["embedder"]))
        if document.get("genes") is not None:
            encoder = replace(encoder, genes=Genes.from_dict(document["genes"], len(features)))
        for step in document["steps"]:
            require(isinstance(step, dict) and step.get("step") in list(STEPS), "steps")
            encoder = encoder.then(STEPS[step["step"]].from_dict(step, encoder.n_measures))
        return encoder

    def to_dict(self) -> dict[str, Any]:
        numbered = len(self.features) > 1000 and list(self.features) == array_names(len(self.features))
        return {
            "features": len(self.features) if numbered else self.features,
            "named": self.named,
            "decimal": self.decimal,
            "events": self.events and self.events.to_dict(),
            "embedder": self.embedder and self.embedder.to_dict(),
            "genes": self.genes and vars(self.genes),
            "words": {name: vars(reader) for name, reader in self.words.items()},
            "steps": [{"step": step.kind} | vars(step) for step in self.steps],
            "questions": [each.to_dict() for each in self.questions],
        }

    @cached_property
    def categories(self) -> tuple[Category, ...]:
        return tuple(each for question in self.questions for each in question.categories)

    @cached_property
    def question_places(self) -> list[list[int]]:
        """Of each question's columns, among the features."""
        places = {name: place for place, name in enumerate(self.features)} if self.questions else {}
        return [[places[name] for name in each.columns] for each in self.questions]

    @cached_property
    def measure_places(self) -> np.ndarray:
        """Of the features that belong to no question."""
        asked = [place for own in self.question_places for place in own]
        return np.delete(np.arange(len(self.features)), asked)

    @cached_property
    def n_measures(self) -> int:
        """The number of columns that the steps give."""
        return reduce(lambda width, step: step.width(width), self.steps, len(self.measure_places))

    @property
    def width(self) -> int:
        """The number of columns in an encoded row."""
        return self.n_measures + sum(len(each.texts) for each in self.categories)

    @property
    def leading_columns(self) -> np.ndarray | slice:
        """Of an encoded row, the measures and the first column of each category."""
        if not self.categories:
            return slice(None)
        starts = np.cumsum([self.n_measures, *(len(each.texts) for each in self.categories[:-1])])
        return np.concatenate([np.arange(self.n_measures), starts])

    @cached_property
    def measures(self) -> list[str]:
        """The names of the measures that the steps read."""
        kept = self.step(KeepColumns)
        return [self.features[i] for i in (self.measure_places if kept is None else kept.columns).tolist()]

    @cached_property
    def column_names(self) -> list[str]:
        """The feature that each encoded column comes from."""
        measures = self.measures
        if globe := self.step(Globe):
            pair = [measures[globe.latitude], measures[globe.longitude]]
            measures = [*(name for name in measures if name not in pair), *[" and ".join(pair)] * 3]
        return [*measures, *(each.name for each in self.categories for _ in each.texts)]

    def then(self, step: Step) -> "Encoder":
        return replace(self, steps=(*self.steps, step))

    def step(self, kind: type[S]) -> S | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    def transform(self, values: Any) -> Any:
        """The measures after all the steps, in whatever memory order they come."""
        return reduce(lambda rows, step: step.apply(rows), self.steps, self._measures_of(values))

    def level_codes(self, values: np.ndarray) -> np.ndarray:
        """For each category, the number of each row's level, or -1 for a gap."""
        if not self.categories:
            return np.empty((len(values), 0), np.int8)
        pairs = zip(self.questions, self.question_places, strict=True)
        return np.vstack([level_codes(each, values.T[places]) for each, places in pairs]).T

    def level_shares(self, points: np.ndarray) -> np.ndarray:
        """The share of each level of each category, in the means of encoded rows."""
        return points[:, self.n_measures :] / [each.weight for each in self.categories for _ in each.texts]

    def encode(self, values: Any) -> Any:
        """The encoded rows, with NaN in the gaps. With nothing to do, `values` itself."""
        if self.categories:
            return one_hot(self.level_codes(values), self.categories, self.transform(values))
        if is_sparse(values) or not len(values) or (not self.steps and values.flags.c_contiguous):
            return self.transform(values)
        # A block at a time stays in cache, also where a frame's columns only turn into rows.
        size, first = max(_FEWEST_ROWS, _BLOCK_CELLS // values.shape[1]), self.transform(values[:1])
        encoded = np.empty((len(values), first.shape[1]), first.dtype)
        for start in range(0, len(values), size):
            encoded[start : start + size] = self.transform(values[start : start + size])
        return encoded

    def blanked(self, values: np.ndarray) -> np.ndarray:
        """The measures in their own units, with gaps for the codes of "no answer"."""
        measures = self._measures_of(values)
        first = self.step(Blank) or self.step(KeepColumns)  # an array has no codes
        return first.apply(measures) if first else measures

    def restore_measures(self, points: np.ndarray) -> np.ndarray:
        """The measures of encoded points, in the input's units. Cosine distance keeps no lengths."""
        steps = [step for step in reversed(self.steps) if not isinstance(step, KeepColumns)]
        return reduce(lambda rows, step: step.restore(rows), steps, points[:, : self.n_measures].copy())

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Encoded points in the input's units. A category of words has no mean, and gets NaN."""
        if not self.categories:
            measures, kept = self.restore_measures(points), self.step(KeepColumns)
            return kept.restore(measures) if kept else measures
        restored = np.full((len(points), len(self.features)), np.nan)
        restored[:, self.measure_places] = self.restore_measures(points)
        ends = np.cumsum([len(each.texts) for each in self.categories])
        blocks = iter(np.split(self.level_shares(points), ends[:-1], axis=1))
        for question, places in zip(self.questions, self.question_places, strict=True):
            means = question.means([next(blocks) for _ in question.categories])
            reader = self.words.get(question.columns[0])
            if not (question.form == "column" and isinstance(reader, Levels) and reader.nominal):
                restored[:, places] = means
        return restored

    def _measures_of(self, values: Any) -> Any:
        return values.T[self.measure_places].T if self.categories else values


def _read_words(document: Any) -> Levels | Ticks:
    if isinstance(document, dict) and "options" in document:
        require(0 < len(options := read_texts(document, "options")) <= MOST_OPTIONS, "options")
        return Ticks(options)
    require(isinstance(document, dict) and document.get("nominal") in (True, False), "words")
    texts = read_texts(document, "texts")
    values = read_array(document, "values", len(texts), gaps=True).tolist() if texts else []
    return Levels(texts, tuple(values), document["nominal"])
