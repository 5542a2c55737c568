"""Rerun the experiments of the AutoElbow paper and of the angle paper, and print Markdown tables.

    python -m benchmarks.papers [FOLDER] [--quick]

FOLDER holds battery/cases.npz (for Aggregation) and tables/processed.cleveland.data. Without it, those
two sets are left out.
"""

import argparse
import timeit
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

import whichk
from whichk.rules.reading import apply

RIVALS = ("autoelbow", "knee_point", "elbow_strength", "l_method", "angle", "kneedle")
# Onumanyi et al. (2022), in the order of RIVALS.
PUBLISHED = {
    ("Iris", 10): (3, 2, 2, 2, 3, 3),
    ("Iris", 40): (4, 2, 2, 2, 2, 4),
    ("Aggregation", 10): (3, 3, "not 6–8", "not 6–8", 3, 3),
    ("Aggregation", 40): (6, 4, "not 6–8", "not 6–8", 6, 6),
    ("Cleveland", 10): (5, 4, 8, 5, 8, 8),
    ("40 clusters", 80): ("36–44", 44, "not 36–44", "36–44", "not 36–44", 75),
}


def forty_clusters():
    """25 points in each of 40 round clusters on a jittered grid."""
    random = np.random.default_rng(0)
    centres = 5 * np.indices((8, 5)).reshape(2, -1).T + random.uniform(-0.7, 0.7, (40, 2))
    return np.repeat(centres, 25, axis=0) + 0.5 * random.normal(size=(1000, 2))


def autoelbow_sets(folder):
    sets = {"Iris": load_iris().data, "40 clusters": forty_clusters()}
    if folder:
        sets["Aggregation"] = np.load(folder / "battery" / "cases.npz")["sipu.aggregation"]
        heart = np.genfromtxt(folder / "tables" / "processed.cleveland.data", delimiter=",")[:, :13]
        sets["Cleveland"] = heart[~np.isnan(heart).any(axis=1)]
    return sets


def angle_sets():
    """Each set of Shi et al. (2021), or one like it, with what they report for angle and for silhouette."""
    random, iris = np.random.default_rng(0), load_iris().data
    centres = np.repeat([[0, 0], [5, 0], [0, 5], [5, 5]], 500, axis=0)
    uniform, normal = centres + random.uniform(-1.5, 1.5, (2000, 2)), centres + random.normal(size=(2000, 2))
    return {
        "uniform": (uniform, 4, 4),
        "normal": (normal, 4, "not 4"),
        "mixed": (np.vstack([uniform[:1000], normal[1000:]]), 4, "not 4"),
        "Iris sepal": (iris[:, :2], 3, "not 3"),
        "Iris petal": (iris[:, 2:], 3, "not 3"),
    }


def single_starts(X, k_max, runs):
    return [whichk.sweep(X, k_max, search="independent", n_init=1, random_state=seed) for seed in range(runs)]


def tally(method, sweeps):
    """The commonest answers, each with its share of the runs."""
    counts = Counter(apply(method, sweep).k for sweep in sweeps).most_common(3)
    return ", ".join(f"{k or 'none'} ({count / len(sweeps):.0%})" for k, count in counts)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def autoelbow_paper(folder, runs):
    sets = autoelbow_sets(folder)
    header("data", "K", "rule", "published", "obtained", f"on {runs} single-start curves")
    for (name, k_max), answers in PUBLISHED.items():
        if name in sets:
            sweep, rough = whichk.sweep(sets[name], k_max), single_starts(sets[name], k_max, runs)
            for method, published in zip(RIVALS, answers, strict=True):
                row(name, k_max, method, published, apply(method, sweep).k or "none", tally(method, rough))
    forty = whichk.sweep(sets["40 clusters"], 80)
    print(
        f"\n40 clusters: autoelbow on log inertia gives {apply('autoelbow', forty, measure='log_inertia').k}",
        end="",
    )
    print(f"; find_elbow gives {whichk.find_elbow(forty.ks, forty.inertia).x}.")


def milliseconds(method, X):
    """To sweep and to choose, at best of five."""
    return 1000 * min(timeit.repeat(lambda: apply(method, whichk.sweep(X, 10)), number=1, repeat=5))


def angle_paper(runs):
    header("data", "rule", "published", "obtained", f"on {runs} single-start curves", "ms")
    for name, (X, *answers) in angle_sets().items():
        sweep, rough = whichk.sweep(X, 10), single_starts(X, 10, runs)
        for method, published in zip(("angle", "silhouette"), answers, strict=True):
            row(
                name,
                method,
                published,
                apply(method, sweep).k,
                tally(method, rough),
                f"{milliseconds(method, X):.1f}",
            )
    petal = whichk.sweep(load_iris().data[:, 2:], 10)
    print(f"\nIris petal: angle on mean distance gives {apply('angle', petal, measure='mean_distance').k}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--quick", action="store_true", help="5 single-start curves instead of 100")
    arguments = parser.parse_args()
    runs = 5 if arguments.quick else 100
    autoelbow_paper(arguments.folder, runs)
    angle_paper(runs)


if __name__ == "__main__":
    main()
