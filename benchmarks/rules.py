"""Time the rules: silhouette and gap beside scikit-learn, and every rule on a million rows.

python -m benchmarks.rules [--quick]
"""

import argparse
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score

import whichk
from benchmarks.timing import duration, peak_memory, print_header, print_row, timed
from whichk.rules.reading import apply
from whichk.rules.table import RULES, default_range

K_MAX = 20


def blobs(rows, columns):
    return make_blobs(rows, columns, centers=8, random_state=0)[0]


def choose(method, X, k_max=None, **options):
    if method == "auto":
        return whichk.choose_k(X, k_max=k_max).k
    k_min, k_max = default_range(method, len(X), k_max=k_max)
    return apply(method, whichk.sweep(X, k_max, k_min=k_min), **options).k


def silhouette_loop(X):
    """With one start per k, scikit-learn's default and its fastest."""
    return max(
        range(2, K_MAX + 1), key=lambda k: silhouette_score(X, KMeans(k, random_state=0).fit_predict(X))
    )


def ten_start_curve(X):
    return [KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in range(1, K_MAX + 1)]


def beside_scikit_learn(X, references, timed_references):
    def race(name, ours, theirs):
        print_row([name, duration(ours), duration(theirs), f"{theirs / ours:.0f}"])

    print_header(f"{len(X):,}×{X.shape[1]}, k to {K_MAX}", "whichk", "scikit-learn", "ratio")
    race("silhouette", timed(partial(choose, "silhouette", X))[0], timed(partial(silhouette_loop, X))[0])
    uniform = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (timed_references, *X.shape))
    own, *each = (timed(partial(ten_start_curve, rows), runs=1)[0] for rows in (X, *uniform))
    race(
        f"gap, {references} reference sets",
        timed(partial(choose, "gap", X, references=references))[0],
        own + references * np.mean(each),
    )


def every_rule(X):
    print_header(f"{len(X):,}×{X.shape[1]}, default range", "k", "time", "extra MB")
    for name in RULES:
        seconds, k = timed(partial(choose, name, X), runs=1)
        print_row([f"`{name}`", k, duration(seconds), f"{peak_memory(partial(choose, name, X)) / 1e6:.0f}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that it runs")
    quick = parser.parse_args().quick
    for name in ("silhouette", "dendrogram"):
        choose(name, blobs(200, 10))  # compiles
    beside_scikit_learn(blobs(1000 if quick else 10_000, 10), 5 if quick else 100, 1 if quick else 3)
    print()
    every_rule(blobs(300 if quick else 1_000_000, 16))


if __name__ == "__main__":
    main()
