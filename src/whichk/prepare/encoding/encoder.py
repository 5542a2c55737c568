"""How a row's values become the numbers that are clustered. It is fitted once, and applied to any rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from whichk.io.embedding import Embedder
from whichk.io.events import Events
from whichk.io.memory import array_names
from whichk.io.spelling import Levels, level_key
from whichk.prepare.encoding.one_hot import Category, level_codes, one_hot
from whichk.prepare.encoding.steps import STEPS, Blank, Globe, KeepColumns, Step
from whichk.rows.base import is_sparse
from whichk.stored import read_array, read_texts, require

_BLOCK_CELLS, _FEWEST_ROWS = 24_000, 32
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class Encoder:
    """An encoded row holds the measures after each of the `steps`, and then a block for each category."""

    features: tuple[str, ...]
    named: bool = False  # whether new rows are matched to the features by name
    decimal: str | None = None  # of the file that was read, for new cells that can be read two ways
    steps: tuple[Step, ...] = ()
    categories: tuple[Category, ...] = ()
    words: Mapping[str, Levels] = field(default_factory=dict)  # how features that are words become numbers
    events: Events | None = None  # how a log becomes the rows, if the input was one
    embedder: Embedder | None = None  # how a text becomes the features, if it does

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Encoder":
        """Read what `to_dict` gave. Raises ValueError if it is damaged."""
        width = document.get("features")
        counted = type(width) is int and 0 < width <= 10**8
        features = tuple(array_names(document["features"])) if counted else read_texts(document, "features")
        require(0 < len(set(features)) == len(features), "features")
        require(document.get("named") in (True, False), "named")
        require(document.get("decimal", ...) in (None, ".", ","), "decimal")
        for key, kind in (("steps", list), ("categories", list), ("words", dict)):
            require(isinstance(document.get(key), kind), key)
        categories = tuple(Category.from_dict(each, features) for each in document["categories"])
        require(len({each.name for each in categories}) == len(categories), "categories")
        words = {name: _read_levels(each) for name, each in document["words"].items()}
        events = document.get("events") and Events.from_dict(document["events"])
        encoder = cls(features, document["named"], document["decimal"], (), categories, words, events or None)
        if document.get("embedder") is not None:
            encoder = replace(encoder, embedder=Embedder.from_dict(document["embedder"]))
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
            "events": self.events and vars(self.events),
            "embedder": self.embedder and self.embedder.to_dict(),
            "words": {name: _plain_levels(levels) for name, levels in self.words.items()},
            "steps": [{"step": step.kind} | vars(step) for step in self.steps],
            "categories": list(map(vars, self.categories)),
        }

    @cached_property
    def category_places(self) -> list[int]:
        return [self.features.index(each.name) for each in self.categories]

    @cached_property
    def measure_places(self) -> np.ndarray:
        """Of the features that are not categories."""
        return np.delete(np.arange(len(self.features)), self.category_places)

    @cached_property
    def n_measures(self) -> int:
        """The number of columns that the steps give."""
        return reduce(lambda width, step: step.width(width), self.steps, len(self.measure_places))

    @property
    def width(self) -> int:
        """The number of columns in an encoded row."""
        return self.n_measures + sum(len(each.texts) for each in self.categories)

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
        return level_codes(values, self.category_places, self.categories)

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
        return blank.apply(measures) if (blank := self.step(Blank)) else measures

    def restore_measures(self, points: np.ndarray) -> np.ndarray:
        """The measures of encoded points, in the input's units. Cosine distance keeps no lengths."""
        return reduce(
            lambda rows, step: step.restore(rows), self.steps[::-1], points[:, : self.n_measures].copy()
        )

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Encoded points in the input's units. A category of words has no mean, and gets NaN."""
        if not self.categories:
            return self.restore_measures(points)
        restored, start = np.empty((len(points), len(self.features))), self.n_measures
        restored[:, self.measure_places] = self.restore_measures(points)
        for place, each in zip(self.category_places, self.categories, strict=True):
            shares, start = points[:, start : start + len(each.values)], start + len(each.texts)
            nominal = each.name in self.words and self.words[each.name].nominal
            restored[:, place] = np.nan if nominal else shares @ each.values / shares.sum(axis=1).clip(1e-12)
        return restored

    def _measures_of(self, values: Any) -> Any:
        return values.T[self.measure_places].T if self.categories else values


def _plain_levels(levels: Levels) -> dict[str, Any]:
    """Each text once, in lower case: a rare way of typing it is somebody's cell."""
    values = dict(zip(map(level_key, levels.texts), levels.values, strict=True))
    return {"texts": list(values), "values": list(values.values()), "nominal": levels.nominal}


def _read_levels(document: Any) -> Levels:
    require(isinstance(document, dict) and document.get("nominal") in (True, False), "words")
    texts = read_texts(document, "texts")
    return Levels(
        texts, tuple(read_array(document, "values", len(texts), gaps=True).tolist()), document["nominal"]
    )
