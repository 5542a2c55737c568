"""Whether `auto`'s confidence means what it says: python -m benchmarks.reliability [--plot FILE]

It is tried on fresh seeds of the training simulators, and on validation families that it has never seen.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

import whichk
from benchmarks.timing import print_header, print_row
from training import lifelike, validation
from training.cases import needs_other_shapes, simulate

EDGES = (0, 0.5, 0.7, 0.85, 0.95, 1.001)


def fresh_seeds(count: int) -> Iterator[tuple[str, np.ndarray, int]]:
    for number in range(count):
        X, labels, family = simulate((int(number % 4 == 0), 10**6 + number))  # far past training's seeds
        k = int(labels.max()) + 1
        if k <= X.shape[0] and needs_other_shapes(X, labels, whichk.sweep(X, ks=[k]), family) is not None:
            yield "fresh seeds", X, k


def tables(count: int) -> Iterator[tuple[str, np.ndarray, int]]:
    """Lifelike tables, of which none is dropped for having classes that blend."""
    for number in range(count // 4):
        X, labels = lifelike.measurements(np.random.default_rng(10**6 + number))
        yield "lifelike tables", X, int(labels.max()) + 1


def binned(outcomes: np.ndarray) -> np.ndarray:
    """For each band of confidence: the mean confidence, the share that is right, and the count."""
    bands = np.digitize(outcomes[:, 0], EDGES)
    return np.array(
        [[*outcomes[bands == band].mean(axis=0), np.sum(bands == band)] for band in np.unique(bands)]
    )


def plot(curves: dict[str, np.ndarray], path: str) -> None:
    figure = Figure(figsize=(4.8, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between([0, 1], [-0.07, 0.93], [0.07, 1.07], color="0.9", label="within 7 points")
    for (name, rows), colour in zip(curves.items(), ("#0072B2", "#D55E00"), strict=True):
        confidence, right, count = rows.T
        axes.errorbar(
            confidence,
            right,
            np.sqrt(right * (1 - right) / count),
            marker="o",
            color=colour,
            label=f"{name} ({count.sum():,.0f} sets)",
        )
    axes.set(
        xlim=(0.2, 1.01), ylim=(0.2, 1.01), xlabel="confidence", ylabel="share right, ± one standard error"
    )
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=600, help="of each of the two kinds")
    parser.add_argument("--plot")
    options = parser.parse_args()
    outcomes = defaultdict(list)
    for source in (fresh_seeds, tables, validation.cases):
        for family, X, k in source(options.sets):
            result = whichk.choose_k(X)
            outcomes[family].append((result.confidence, result.k == k))
    print_header("family", "sets", "mean confidence", "right")
    for family, rows in outcomes.items():
        print_row([family, len(rows), *(f"{mean:.0%}" for mean in np.mean(rows, axis=0))])
    simulated = [
        row
        for family, rows in outcomes.items()
        if family not in ("fresh seeds", "lifelike tables", "digits")
        for row in rows
    ]
    curves = {
        "fresh seeds": binned(np.array(outcomes["fresh seeds"])),
        "other simulators": binned(np.array(simulated)),
    }
    print()
    print_header("data", "sets", "mean confidence", "right")
    for name, rows in curves.items():
        for confidence, right, count in rows:
            print_row([name, int(count), f"{confidence:.0%}", f"{right:.0%}"])
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
