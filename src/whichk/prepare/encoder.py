"""How a row's values become the numbers that are clustered. It is fitted once, and applied to any rows."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from whichk.prepare.steps import Blank, Step
from whichk.rows.base import is_sparse

_BLOCK_CELLS = 1 << 16
S = TypeVar("S", bound=Step)


@dataclass(frozen=True, eq=False)
class Encoder:
    features: tuple[str, ...]
    named: bool = False  # whether new rows are matched to the features by name
    decimal: str | None = None  # of the file that was read, for new cells that can be read two ways
    steps: tuple[Step, ...] = ()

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
