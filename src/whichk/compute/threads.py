"""What every stage of one call shares: the seed, the threads and the progress report."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[str, float, float], object]


@dataclass(frozen=True)
class Run:
    seed: int = 0
    n_jobs: int = 1
    progress: Progress | None = None

    @classmethod
    def of(cls, random_state: Any = 0, n_jobs: int | None = None, progress: Progress | None = None) -> "Run":
        """Read scikit-learn's conventions for seeds and jobs, except that no `n_jobs` means every core."""
        return cls(_seed(random_state), _thread_count(n_jobs), progress)

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def report(self, stage: str, done: float, total: float) -> None:
        if self.progress is not None:
            self.progress(stage, done, total)

    def map(self, task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Do the task for every item, on this thread and on helpers.

        This thread takes part, so a task may call `map` in turn, and Ctrl-C waits for one item at most.
        """
        if min(self.n_jobs, len(items)) < 2:
            return [task(item) for item in items]
        outcomes: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))
        errors: list[BaseException] = []

        def work(busy: threading.Lock) -> None:
            with busy:
                try:
                    while not errors and (index := next(waiting, None)) is not None:
                        outcomes[index] = task(items[index])
                except BaseException as error:
                    errors.append(error)

        own, *helpers = (threading.Lock() for _ in range(min(self.n_jobs, len(items))))
        for busy in helpers:
            _helpers(os.getpid()).put(partial(work, busy), self.n_jobs)
        work(own)
        for busy in helpers:
            if not any(isinstance(error, KeyboardInterrupt) for error in errors):
                with busy:  # at once if that helper has not begun, and then nothing is left for it
                    pass
        if errors:
            raise errors[0]
        return outcomes


class _Helpers:
    """Lasting threads. A ThreadPoolExecutor's would keep the process from ending after Ctrl-C."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._started = 0

    def put(self, work: Callable[[], None], n_jobs: int) -> None:
        self._queue.put(work)
        if self._started < n_jobs:  # one more than a call takes, for a helper's own calls
            self._started += 1
            threading.Thread(target=self._serve, name="whichk", daemon=True).start()

    def _serve(self) -> None:
        while True:
            self._queue.get()()


@cache
def _helpers(process: int) -> _Helpers:
    """A forked child has to start its own."""
    return _Helpers()


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        if int(random_state) < 0:
            raise ValueError(f"The seed must not be negative, but it is {random_state}.")
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    raise TypeError(f"random_state must be an integer, a NumPy generator or None, not {random_state!r}.")


def _thread_count(n_jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            f"The number of jobs must be a positive integer, or -1 for every core, not {n_jobs!r}."
        )
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))
