"""Data in parts, each made when it is needed and dropped again. `dask_parts` has the same on Dask."""

import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, islice, pairwise
from typing import Any, Self

import numpy as np

from whichk.compute.threads import Run
from whichk.rows.base import as_weights

MOST_THREADS = 8  # each holds a part, so this bounds the memory


@dataclass(frozen=True, eq=False)
class Parts:
    """Each part comes from its source and goes through the same steps. Nothing runs until it is asked for."""

    streamed = True

    sources: Sequence[Any]  # functions without arguments
    sizes: Sequence[int]  # the rows of each part; an estimate for a file that has not been read yet
    steps: tuple[Callable[..., Any], ...] = ()
    extras: tuple[Sequence[tuple[Any, ...]], ...] = ()  # for each step and part, its further arguments
    most_threads: int = MOST_THREADS
    shuffled: bool = False  # a part's rows may come in another order each time that it is made

    @property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.sizes)][:-1]

    @property
    def n_rows(self) -> int:
        return int(sum(self.sizes))

    def then(self, step: Callable[..., Any], *extras: Iterable[Any]) -> Self:
        """Each part becomes `step(part, *extra)`, with one item from each of `extras`."""
        each = list(zip(*extras, strict=True)) if extras else [()] * len(self.sources)
        return replace(self, steps=(*self.steps, step), extras=(*self.extras, each))

    def only(self, numbers: Iterable[int]) -> Self:
        chosen = list(numbers)
        sources, sizes, *extras = (
            [each[i] for i in chosen] for each in (self.sources, self.sizes, *self.extras)
        )
        return replace(self, sources=sources, sizes=sizes, extras=tuple(extras))

    def within(self, rows: np.ndarray) -> list[np.ndarray]:
        """Rising row numbers, dealt to the parts and counted from each one's start."""
        starts = self.starts
        dealt = np.split(rows, np.searchsorted(rows, starts[1:]))
        return [own - start for own, start in zip(dealt, starts, strict=True)]

    def beside(self, weights: Any) -> Sequence[Any]:
        """One weight for each row, checked and cut like the parts."""
        if weights is None:
            return [None] * len(self.sources)
        return np.split(as_weights(weights, self.n_rows), self.starts[1:])

    def outcomes(self, run: Run, stage: str) -> Iterator[Any]:
        """The parts in order, made a few ahead. Ctrl-C waits for those begun, so that they can tidy up."""
        threads, count, total = min(run.n_jobs, self.most_threads), len(self.sources), self.n_rows
        pool = ThreadPoolExecutor(threads)
        try:
            futures = (pool.submit(self._make, number) for number in range(count))
            ahead = deque(islice(futures, 2 * threads))
            for done in accumulate(self.sizes):
                ahead.extend(islice(futures, 1))
                yield ahead.popleft().result()
                run.report(stage, done, total)
        finally:
            pool.shutdown(cancel_futures=True)

    def fold(self, merge: Callable[[Any, Any], Any], run: Run, stage: str) -> Any:
        """The parts merged as they come, always in the same order."""
        return reduce(merge, self.outcomes(run, stage))

    def labels(self, run: Run, dtype: Any = np.int32) -> Any:
        """Parts that hold a label, or another value, for each row, end to end."""
        labels = np.empty(self.n_rows, dtype)
        for part, start in zip(self.outcomes(run, "Labelling"), self.starts, strict=True):
            labels[start : start + len(part)] = part
        return labels

    def kept(self) -> "Parts":
        """The same arrays, made only once as far as there is room for them."""
        count = min(len(self.sources), MOST_THREADS)  # threads would queue to write to one file
        spools = [_Spool(self._make, 0.5 / count) for _ in range(count)]
        sources = [partial(spools[number % count].get, number) for number in range(len(self.sources))]
        threads = min(2 * self.most_threads, MOST_THREADS)  # mapping a part takes less memory than making it
        return replace(self, sources=sources, steps=(), extras=(), most_threads=threads)

    def _make(self, number: int) -> Any:
        return through(self.steps, self.sources[number](), [each[number] for each in self.extras])


class HeldParts(Parts):
    """Parts that are in memory, usually just one. The sources are the parts, and each step runs at once."""

    streamed = False

    def then(self, step: Callable[..., Any], *extras: Iterable[Any]) -> Self:
        return type(self)(list(map(step, self.sources, *extras)), self.sizes)

    def outcomes(self, run: Run, stage: str) -> Iterator[Any]:
        return iter(self.sources)

    def kept(self) -> Parts:
        return self


def through(steps: Sequence[Callable[..., Any]], part: Any, extras: Sequence[Sequence[Any]]) -> Any:
    for step, extra in zip(steps, extras, strict=True):
        part = step(part, *extra)
    return part


def spans(n_rows: int, width: int, values: int) -> list[tuple[int, int]]:
    """Even ranges of rows, of at most about so many values each."""
    count = max(1, min(n_rows, -(-n_rows * width // values)))
    return list(pairwise(n_rows * i // count for i in range(count + 1)))


class _Spool:
    """Arrays in a scratch file that has no name, so that nothing is left however the process ends."""

    def __init__(self, make: Callable[[int], np.ndarray], share_of_disk: float) -> None:
        self._make, self._share_of_disk = make, share_of_disk
        self._file = tempfile.TemporaryFile(prefix="whichk-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._room = shutil.disk_usage(tempfile.gettempdir()).free * share_of_disk
        self._places: dict[int, tuple[np.dtype, int, tuple[int, ...]]] = {}
        self._lock = threading.Lock()

    def get(self, number: int) -> np.ndarray:
        with self._lock:
            if number in self._places:
                # A map for each part, as the pages of a lasting one would all count as this process's memory.
                dtype, offset, shape = self._places[number]
                return np.asarray(np.memmap(self._file, dtype, "r", offset, shape, "F"))
        array = np.asfortranarray(self._make(number))
        with self._lock:
            offset = self._file.seek(0, 2)
            if array.size and offset + array.nbytes <= self._room:
                self._file.write(array.T.data)
                self._file.flush()
                self._places[number] = array.dtype, offset, array.shape
        return array

    def __reduce__(self) -> tuple[Any, ...]:
        return _Spool, (self._make, self._share_of_disk)
