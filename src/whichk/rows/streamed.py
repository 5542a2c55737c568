"""Rows that are never all in memory: a memory map, files, or a Dask collection."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from operator import add, getitem
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.rows.base import Chunk, Merge, Outcome, Rows, Task, check_numbers, is_dask, unmasked
from whichk.rows.parts import Parts, spans

PART_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix in parts of whole rows, whose sizes are known."""

    parts: Parts
    width: int

    @classmethod
    def of(cls, array: Any) -> "Matrix":
        """A memory map or a Dask collection of numbers."""
        if is_dask(array):
            from whichk.rows.dask_parts import array_parts, as_dask_array

            array = as_dask_array(array)
            check_numbers(array)
            return cls(array_parts(array).then(_as_matrix), _width(array))
        return cls.cut(array, lambda rows: partial(getitem, array, rows))

    @classmethod
    def cut(cls, array: np.ndarray, source: Callable[[slice], Callable[[], Any]]) -> "Matrix":
        """`source` says how to get a slice of the array."""
        check_numbers(array)
        ranges = spans(len(array), _width(array), PART_VALUES)
        parts = Parts([source(slice(*each)) for each in ranges], [stop - start for start, stop in ranges])
        return cls(parts.then(_as_matrix), _width(array))

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts.n_rows, self.width

    def then(self, step: Callable[..., np.ndarray], *extras: Iterable[Any]) -> "Matrix":
        """After a step that keeps the shape of each part."""
        return Matrix(self.parts.then(step, *extras), self.width)

    def take(self, rows: np.ndarray, run: Run) -> np.ndarray:
        """These rising rows, as float64. They may share the memory of a part."""
        if not self.parts.streamed and len(rows) == self.parts.sizes[0] == self.parts.n_rows:
            return np.asarray(self.parts.sources[0], np.float64)
        found = pick(self.parts, rows, getitem, run) if len(rows) else [np.empty((0, self.width))]
        return np.concatenate(found, dtype=np.float64)

    def rows(self, weights: Any = None) -> "StreamedRows":
        chunks = self.parts.then(Chunk, self.parts.beside(weights), self.parts.starts)
        return StreamedRows(chunks, self.width, weights is not None)


def pick(parts: Parts, rows: np.ndarray, take: Callable[[Any, np.ndarray], Any], run: Run) -> list[Any]:
    """What `take` makes of each part that holds some of these rising rows."""
    dealt = parts.within(rows)
    holding = [number for number, own in enumerate(dealt) if len(own)]
    return parts.then(take, dealt).only(holding).then(_listed).fold(add, run, "Sampling")


class StreamedRows(Rows):
    streamed = True

    def __init__(self, chunks: Parts, n_features: int, weighted: bool, even: Chunk | None = None) -> None:
        """Each part is a `Chunk` of any size and type of number. Rows drawn evenly from them save a pass."""
        super().__init__((chunks.n_rows, n_features), weighted)
        self.chunks, self.even = chunks, even
        self.passes = 0

    def take(self, rows: np.ndarray | slice, run: Run) -> Chunk:
        found = pick(
            self.chunks, np.arange(self.n_rows) if isinstance(rows, slice) else rows, _converted, run
        )
        weights = np.concatenate([chunk.weights for chunk in found]) if self.weighted else None
        return Chunk(np.concatenate([chunk.X for chunk in found]), weights)

    def pilot(self, size: int, run: Run) -> Chunk:
        if self.even is None or not len(self.even.X) or self.n_rows <= size:
            return super().pilot(size, run)
        return _converted(self.even, run.random().permutation(len(self.even.X))[:size])

    def map(self, task: Task[Outcome], run: Run, n_centers: int) -> Iterable[Outcome]:
        outcomes = self._filled().then(partial(_on_slices, task)).then(list)
        return chain.from_iterable(outcomes.outcomes(run, self._next_pass()))

    def fold(self, task: Task[Outcome], merge: Merge[Outcome], run: Run, n_centers: int) -> Outcome:
        outcomes = self._filled().then(partial(_on_slices, task)).then(partial(reduce, merge))
        return outcomes.fold(merge, run, self._next_pass())

    def labels(self, task: Callable[[Chunk], np.ndarray], run: Run, n_centers: int) -> Any:
        return self.chunks.then(partial(_on_slices, task)).then(_end_to_end).labels(run)

    def _filled(self) -> Parts:
        return self.chunks.only(np.flatnonzero(self.chunks.sizes))

    def _next_pass(self) -> str:
        self.passes += 1
        return f"Fitting, pass {self.passes}"


def _on_slices(task: Task[Outcome], chunk: Chunk) -> Iterator[Outcome]:
    """A part may be large and of small integers, so it is converted a slice at a time."""
    return (
        task(_converted(chunk, slice(*span), span[0]))
        for span in spans(len(chunk.X), chunk.X.shape[1], PART_VALUES)
        if span[1]
    )


def _converted(chunk: Chunk, rows: np.ndarray | slice, offset: int = 0) -> Chunk:
    X = np.ascontiguousarray(
        chunk.X[rows], np.float32 if np.can_cast(chunk.X.dtype, np.float32) else np.float64
    )
    return Chunk(X, None if chunk.weights is None else chunk.weights[rows], chunk.start + offset)


def _end_to_end(labels: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int32), *labels])


def _as_matrix(block: np.ndarray) -> np.ndarray:
    block = unmasked(block)
    return block[:, None] if block.ndim == 1 else block


def _width(array: Any) -> int:
    return array.shape[1] if array.ndim == 2 else 1


def _listed(item: Any) -> list[Any]:
    return [item]
