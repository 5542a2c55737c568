"""The sweep where it gains least, and on workloads drawn afresh: python -m benchmarks.corners [SEED]

The peers are run as in `benchmarks.sweep`. A time that is marked ≈ is scaled up from three values of k.
The fits are compared with ten starts of scikit-learn at every k on small data, and at a few k on larger.
"""

import argparse
import os
import time
from collections.abc import Callable
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

import whichk
from benchmarks.sweep import with_faiss, with_superkmeans, with_ten_starts
from benchmarks.timing import duration, print_header, print_row, silenced, timed
from benchmarks.workloads import Workload, corners, fresh

_PATIENCE = 1.5  # seconds for one peer, or for the ten starts, on one workload
_MOST_COMPARED = 10**7  # values; on more, ten starts take too long at any k


def peer_time(fit: Callable[[np.ndarray, int], float], X: np.ndarray, k_max: int) -> tuple[float, bool]:
    """The time to fit every k, and whether it is an estimate."""
    with silenced():
        fit(X[:200], 2)
        few = [round(k_max * share) for share in (1 / 6, 1 / 2, 5 / 6)]
        estimate = timed(lambda: [fit(X, k) for k in few], 1)[0] * k_max / len(few)
        if estimate > _PATIENCE:
            return estimate, True
        return timed(lambda: [fit(X, k) for k in range(1, k_max + 1)], 3, _PATIENCE / 2)[0], False


def against_ten_starts(X: np.ndarray, inertia: np.ndarray, seed: int) -> list[float]:
    """The ratios of inertia, at k in random order for as long as patience lasts."""
    ratios, began = [], time.perf_counter()
    for k in np.random.default_rng(seed).permutation(np.arange(2, len(inertia) + 1)):
        if X.size > _MOST_COMPARED or time.perf_counter() - began > _PATIENCE:
            break
        ratios.append(inertia[k - 1] / with_ten_starts(X, k))
    return ratios


def race(name: str, workload: Workload, seed: int, n_jobs: int | None) -> float:
    """Print one workload, and return the speed-up over the quicker peer."""
    X, k_max = workload.make(), workload.k_max
    ours, sweep = timed(lambda: whichk.sweep(X, k_max, n_jobs=n_jobs), patience=2)
    peers = [
        peer_time(fit, np.ascontiguousarray(X, np.float32), k_max) for fit in (with_faiss, with_superkmeans)
    ]
    ratios, gain = against_ten_starts(X, sweep.inertia, seed), min(peers)[0] / ours
    fits = f"{np.mean(ratios):.4f}, {max(ratios):.4f} ({len(ratios)})" if ratios else "not run"
    times = ["≈ " * estimated + duration(seconds) for seconds, estimated in peers]
    print_row([f"{name} {len(X):,}×{X.shape[1]}", k_max, duration(ours), *times, f"{gain:.1f}", fits])
    return gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=int.from_bytes(os.urandom(2)))
    parser.add_argument("--jobs", type=int, help="the threads of every library (default: its own choice)")
    options = parser.parse_args()
    for dtype in (np.float32, np.float64):  # so that no kernel is compiled or loaded on the clock
        for shape in ((100, 4), (40_000, 4), (7000, 100)):
            whichk.sweep(np.random.default_rng(0).random(shape, dtype), 3)
    print("Other work on the machine slows the peers' threads most, and inflates the ratios.\n")
    with threadpool_limits(options.jobs):
        for title, drawn in (("corners", corners), ("drawn afresh", fresh)):
            print_header(
                *(
                    f"{title}, seed {options.seed}",
                    "k to",
                    "whichk",
                    "faiss",
                    "SuperKMeans",
                    "× quicker peer",
                ),
                "inertia ÷ 10 starts: mean, worst (values of k)",
            )
            gains = [race(*each, options.seed, options.jobs) for each in drawn(options.seed).items()]
            print()
    print(f"Geometric mean of the workloads drawn afresh: {geometric_mean(gains):.1f}")


if __name__ == "__main__":
    main()
