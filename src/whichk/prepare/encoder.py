"""How a row's values become the numbers that are clustered. It is fitted once, and applied to any rows."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from whichk.prepare.steps import STEPS, Blank, Step
from whichk.rows.base import is_sparse
from whichk.stored import read_texts, require

_BLOCK_CELLS = 1 << 16
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class Encoder:
    features: tuple[str, ...]
    named: bool = False  # whether new rows are matched to the features by name
    decimal: str | None = None  # of the file that was read, for new cells that can be read two ways
    steps: tuple[Step, ...] = ()

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Encoder":
        """Read what `to_dict` gave. Raises ValueError if it is damaged."""
        features, steps = read_texts(document, "features"), document.get("steps")
        require(0 < len(set(features)) == len(features), "features")
        require(document.get("named") in (True, False), "named")
        require(document.get("decimal", ...) in (None, ".", ","), "decimal")
        require(isinstance(steps, list), "steps")
        encoder = cls(features, document["named"], document["decimal"])
        for step in document["steps"]:
            require(isinstance(step, dict) and step.get("step") in list(STEPS), "steps")
            encoder = encoder.then(STEPS[step["step"]].from_dict(step, encoder.width))
        return encoder

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"steps": [{"step": step.kind} | vars(step) for step in self.steps]}

    @property
    def width(self) -> int:
        """The number of columns in an encoded row."""
        return self.transform(np.zeros((1, len(self.features)))).shape[1]

    def then(self, step: Step) -> "Encoder":
        return replace(self, steps=(*self.steps, step))

    def step(self, kind: type[S]) -> S | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    def transform(self, values: Any) -> Any:
        """All the steps on all the rows at once, in whatever memory order they come."""
        return reduce(lambda rows, step: step.apply(rows), self.steps, values)

    def encode(self, values: Any) -> Any:
        """The same a block at a time, which stays in cache, into contiguous rows. No steps, no copy."""
        if is_sparse(values) or not self.steps or not values.size:
            return self.transform(values) if values.shape[0] else values
        size, first = max(1, _BLOCK_CELLS // values.shape[1]), self.transform(values[:1])
        encoded = np.empty((len(values), first.shape[1]), first.dtype)
        for start in range(0, len(values), size):
            encoded[start : start + size] = self.transform(values[start : start + size])
        return encoded

    def blanked(self, values: np.ndarray) -> np.ndarray:
        """The values in their own units, with gaps for placeholders."""
        return blank.apply(values) if (blank := self.step(Blank)) else values

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Encoded points in the input's units. Cosine distance keeps no lengths to restore."""
        return reduce(lambda points, step: step.restore(points), self.steps[::-1], points.copy())
