"""What idle columns cost `auto`, and whether its search of columns finds clusters in noise.

python -m benchmarks.columns idle [--sets 30]    lifelike tables beside each kind of idle column
python -m benchmarks.columns noise [--sets 30]   small, wide tables of one population
python -m benchmarks.columns speed               100,000 rows and 200 columns
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import adjusted_rand_score

import whichk
from benchmarks.timing import duration, print_header, print_row
from training import lifelike

Idle = Callable[[Generator, int, int], np.ndarray]


def named(X: np.ndarray, prefix: str = "m") -> pd.DataFrame:
    """Letters, since numbered columns are taken for a series in one unit."""
    names = [f"{prefix}_{chr(97 + j // 26)}{chr(97 + j % 26)}" for j in range(X.shape[1])]
    return pd.DataFrame(X, columns=names)


def loose(random: Generator, n: int, m: int) -> np.ndarray:
    draws = [random.normal, random.random, random.exponential, random.lognormal, random.logistic]
    return np.column_stack([draws[j % len(draws)](size=n) for j in range(m)])


def lumpy(random: Generator, n: int, m: int) -> np.ndarray:
    """Small counts, heaps of zeros, rare events, heavy tails, and values that are often rounded to fives."""
    draws = [
        lambda: random.poisson(random.uniform(0.5, 6), n),
        lambda: random.lognormal(3, 0.8, n) * (random.random(n) < random.uniform(0.2, 0.9)),
        lambda: random.exponential(50, n) * (random.random(n) < 0.03),
        lambda: random.standard_t(2.5, n),
        lambda: (random.normal(45, 12, n) / (step := random.choice([1, 5], n))).round() * step,
    ]
    return np.column_stack([draws[j % len(draws)]() for j in range(m)]).astype(float)


def scores(random: Generator, n: int, m: int) -> np.ndarray:
    traits = random.normal(size=(n, int(random.integers(1, 4))))
    return traits @ random.normal(size=(traits.shape[1], m)) + 0.7 * random.normal(size=(n, m))


def ratings(random: Generator, n: int, m: int) -> np.ndarray:
    return (3 + 0.8 * scores(random, n, m)).round().clip(1, 5)


def small_blocks(random: Generator, n: int, m: int) -> np.ndarray:
    """Many threes: a count, a price and their product, or three readings of one skewed amount."""
    blocks = []
    for j in range(m // 3 + 1):
        count, price = 1 + random.poisson(1.5, n), random.lognormal(3, 0.4, n)
        readings = price[:, None] * random.lognormal(0, 0.2, (n, 3))
        blocks.append(np.column_stack([count, price, count * price]) if j % 2 else readings)
    return np.hstack(blocks)[:, :m]


def categories(random: Generator, n: int, m: int) -> np.ndarray:
    return np.array(list("abcdef"))[random.integers(random.integers(2, 7, m // 2), size=(n, m // 2))]


def shuffled_real(random: Generator, n: int, m: int) -> np.ndarray:
    """Columns of a real table, each in an order of its own."""
    real = load_breast_cancer().data
    columns = [np.quantile(real[:, j], random.random(n)) for j in random.integers(real.shape[1], size=m)]
    return np.column_stack(columns)


def real_block(random: Generator, n: int, m: int) -> np.ndarray:
    """Rows of a real table of one population, with a little noise on those that come again."""
    real = np.delete(load_diabetes().data, [1, 7], axis=1)
    rows = np.resize(random.permutation(len(real)), n)
    return real[rows] + (np.arange(n) >= len(real))[:, None] * random.normal(0, 0.02, (n, real.shape[1]))


IDLE: list[Idle] = [loose, lumpy, scores, ratings, small_blocks, categories, shuffled_real, real_block]


def beside(table: pd.DataFrame, idle: Idle, random: Generator) -> pd.DataFrame:
    width = int(np.clip(3 * table.shape[1], 10, 60))
    return table.join(named(idle(random, len(table), width), "idle"))


def idle_columns(sets: int) -> None:
    found: dict[str, list] = {name: [] for name in ("none", *(each.__name__ for each in IDLE))}
    for number in range(sets):
        random = np.random.default_rng([2028, number])
        X, truth = lifelike.measurements(random)
        order = random.permutation(len(X))
        table, truth = named(X[order]), truth[order]
        for name, data in zip(found, [table, *(beside(table, each, random) for each in IDLE)], strict=True):
            result = whichk.choose_k(data)
            kept = [each for each in result.features if each.startswith("idle")]
            found[name].append((adjusted_rand_score(truth, result.at(result.segments).labels), not kept))
    print_header("idle columns", "mean ARI", "none of them clustered")
    for name, rows in found.items():
        ari, clean = np.mean(rows, axis=0)
        print_row([name.replace("_", " "), f"{ari:.3f}", f"{clean:.0%}"])


def one_population(random: Generator, idle: Idle) -> pd.DataFrame:
    """From 40 to 400 rows and from 20 to 150 columns, of which a few are a lifelike table's."""
    n, m = int(np.exp(random.uniform(np.log(40), np.log(400)))), int(random.integers(20, 150))
    own = lifelike.one_population(random)[0][:, :12]
    own = own if len(own) >= n else scores(random, n, 6)
    return named(own[:n]).join(named(idle(random, n, m), "idle"))


def noise(sets: int) -> None:
    print_header("idle columns", "sets", "k above 1", "called clear")
    for place, idle in enumerate(IDLE):
        tables = (
            one_population(np.random.default_rng([2029, place, number]), idle) for number in range(sets)
        )
        results = list(map(whichk.choose_k, tables))
        counts = sum(each.k > 1 for each in results), sum(each.verdict == "clear" for each in results)
        print_row([idle.__name__.replace("_", " "), sets, *counts])


def speed(sets: int) -> None:
    """Naming every column turns the search off."""
    print_header("columns with groups", "time", "ARI", "time with all named", "its ARI")
    for useful in (8, 200):
        random = np.random.default_rng(useful)
        truth, X = random.integers(6, size=100_000), random.normal(size=(100_000, 200))
        X[:, :useful] += random.normal(0, 3, (6, useful))[truth]
        table, cells = named(X), []
        for columns in (None, list(table)):
            seconds = []
            for _ in range(3):
                start = time.perf_counter()
                labels = whichk.choose_k(table, columns=columns).labels
                seconds.append(time.perf_counter() - start)
            cells += [duration(min(seconds)), f"{adjusted_rand_score(truth, labels):.3f}"]
        print_row([useful, *cells])


def main() -> None:
    parts = {"idle": idle_columns, "noise": noise, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--sets", type=int, default=30)
    options = parser.parse_args()
    parts[options.part](options.sets)


if __name__ == "__main__":
    main()
