"""What comparing, editing and explaining segments cost, beside the `choose_k` that they follow.

python -m benchmarks.segments
"""

import time

import numpy as np
import pandas as pd

import whichk
from benchmarks.timing import duration, print_header, print_row

STEPS = {
    "compare": lambda result: result.compare(),
    "merged": lambda result: result.merged(0, 1).labels,
    "divided": lambda result: result.divided(0).labels,
    "tree": lambda result: result.tree(),
}


def skewed_cloud(n_rows, rng):
    return np.exp(rng.normal(size=(n_rows, 2)) @ rng.normal(0, 0.7, (2, 8)) + rng.normal(3, 0.4, (n_rows, 8)))


def five_groups(n_rows, rng):
    return rng.normal(0, 4, (5, 8))[rng.integers(5, size=n_rows)] + rng.normal(size=(n_rows, 8))


def seconds(work, *arguments):
    began = time.perf_counter()
    outcome = work(*arguments)
    return time.perf_counter() - began, outcome


def main():
    """Each step follows a `choose_k` of its own, so that it finds nothing that another has left."""
    print_header("table", "`choose_k` and its labels", *(f"`{name}`" for name in STEPS))
    for n_rows in (2000, 1_000_000):
        for make in (skewed_cloud, five_groups):
            table = pd.DataFrame(make(n_rows, np.random.default_rng(0)), columns=list("abcdefgh"))

            def choose(table=table):
                result = whichk.choose_k(table)
                return result, result.at(result.segments).labels

            first, steps = [], {name: [] for name in STEPS}
            for name in 3 * list(STEPS):
                taken, (result, _) = seconds(choose)
                first.append(taken)
                steps[name].append(seconds(STEPS[name], result)[0])
            title = f"{make.__name__.replace('_', ' ')}, {n_rows:,}×8"
            print_row([title, *(duration(min(times)) for times in (first, *steps.values()))])


if __name__ == "__main__":
    main()
