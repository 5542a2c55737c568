"""What every stage of one call shares: the seed, the threads and the progress report."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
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
        """Do the task for every item, on this thread and on helpers that end with the call.

        A lasting pool would hang after a fork. This thread takes part, so Ctrl-C waits for one item at most.
        """
        # A ThreadPoolExecutor leaves this thread idle, and made a sweep of 100,000 rows 18% slower.
        outcomes: list[Any] = [None] * len(items)
        waiting = iter(range(len(items)))
        errors: list[BaseException] = []

        def work() -> None:
            try:
                while not errors and (index := next(waiting, None)) is not None:
                    outcomes[index] = task(items[index])
            except BaseException as error:
                errors.append(error)

        helpers = [
            threading.Thread(target=work, daemon=True) for _ in range(min(self.n_jobs, len(items)) - 1)
        ]
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            if not any(isinstance(error, KeyboardInterrupt) for error in errors):
                helper.join()
        if errors:
            raise errors[0]
        return outcomes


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
