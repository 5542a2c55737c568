"""How much of the sweep more cores could share: python -m benchmarks.serial [SEED]

Each workload of `benchmarks.corners` runs on one thread, by processor time. What happens outside `Run.map` is
serial. The critical path adds each map's longest task to that. Waiting for the GIL is not counted.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import whichk
from benchmarks.timing import duration, print_header, print_row
from benchmarks.workloads import fresh
from whichk.compute.threads import Run


def profile(X: np.ndarray, k_max: int) -> tuple[float, list[list[float]]]:
    """The time of a sweep, and of each task of each of its maps."""
    maps: list[list[float]] = []

    def timed_map(_: Run, task: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        outcomes, times = [], []
        for item in items:
            began = time.thread_time()
            outcomes.append(task(item))
            times.append(time.thread_time() - began)
        maps.append(times)
        return outcomes

    with patch.object(Run, "map", timed_map):
        began = time.thread_time()
        whichk.sweep(X, k_max)
        return time.thread_time() - began, maps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=4242)
    print_header("workload", "time", "serial", "longest task", "critical path", "most tasks at once")
    for name, workload in fresh(parser.parse_args().seed).items():
        X = workload.make()
        with threadpool_limits(1):
            whole, maps = min(profile(X, workload.k_max) for _ in range(7))
        serial, longest = whole - sum(map(sum, maps)), list(map(max, maps))
        shares = [f"{part / whole:.0%}" for part in (serial, max(longest), serial + sum(longest))]
        print_row([f"{name} {len(X):,}×{X.shape[1]}", duration(whole), *shares, max(map(len, maps))])


if __name__ == "__main__":
    main()
