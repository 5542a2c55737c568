"""`auto` on categories: against StepMix and k-modes, and on answers with and without latent classes.

python -m benchmarks.classes peers [--sets 60]
python -m benchmarks.classes families [--sets 100]

StepMix is chosen by BIC, and k-modes by the silhouette under Hamming distance. Both keep their defaults and
try k up to 12, and StepMix stops once its BIC has risen twice in a row. All run on one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from threadpoolctl import threadpool_limits

import whichk
from benchmarks.surveys import FAMILIES, Survey, latent_classes
from benchmarks.timing import duration, print_header, print_row

K_MAX = 12
BANDS = (0, 0.5, 0.7, 0.85, 0.95, 1)


class Answer(NamedTuple):
    k: int
    labels: np.ndarray
    confidence: float = np.nan


class Outcome(NamedTuple):
    right: bool
    ari: float
    seconds: float
    confidence: float
    no_clusters: bool


def by_whichk(codes: np.ndarray) -> Answer:
    table = pd.DataFrame(
        {
            f"q{j}": pd.Categorical.from_codes(column, list("abcdefghijklmno"))
            for j, column in enumerate(codes.T)
        }
    )
    result = whichk.choose_k(table, n_jobs=1)
    return Answer(result.k, np.asarray(result.labels), result.confidence)


def by_stepmix(codes: np.ndarray) -> Answer:
    from stepmix import StepMix

    answers, models, scores = np.where(codes < 0, np.nan, codes), [], []
    while len(models) < K_MAX and (len(scores) < 3 or not scores[-3] < scores[-2] < scores[-1]):
        model = StepMix(len(models) + 1, measurement="categorical_nan", random_state=0, progress_bar=0)
        models.append(model.fit(answers))
        scores.append(model.bic(answers))
    best = int(np.argmin(scores))
    return Answer(best + 1, models[best].predict(answers))


def by_kmodes(codes: np.ndarray) -> Answer:
    from kmodes.kmodes import KModes

    distances = pairwise_distances(codes, metric="hamming")
    labellings = [KModes(k, random_state=0).fit_predict(codes) for k in range(2, K_MAX + 1)]
    best = max(labellings, key=lambda labels: silhouette_score(distances, labels, metric="precomputed"))
    return Answer(len(np.unique(best)), best)


METHODS = {"whichk": by_whichk, "StepMix, best BIC": by_stepmix, "k-modes, best silhouette": by_kmodes}


def outcome(method: Callable[[np.ndarray], Answer], survey: Survey) -> Outcome:
    began = time.perf_counter()
    k, labels, confidence = method(survey.codes)
    seconds = time.perf_counter() - began
    return Outcome(k == survey.k, adjusted_rand_score(survey.classes, labels), seconds, confidence, k == 1)


def print_peers(sets: int) -> None:
    surveys = [latent_classes(np.random.default_rng(seed)) for seed in range(sets)]
    by_whichk(surveys[0].codes)  # loads the modules
    print_header(
        "method", f"right count / {sets}", "mean ARI", "time in all", "median time, as a multiple of whichk's"
    )
    ours = None
    for name, method in METHODS.items():
        right, ari, seconds, *_ = np.transpose([outcome(method, survey) for survey in surveys])
        ours = seconds if ours is None else ours
        print_row(
            [
                name,
                int(right.sum()),
                f"{ari.mean():.3f}",
                duration(seconds.sum()),
                f"{np.median(seconds / ours):.3g}",
            ]
        )


def print_families(sets: int) -> None:
    print_header("family", "right count", "says no clusters", "mean confidence", "mean ARI")
    everything = []
    for number, (name, simulate) in enumerate(FAMILIES.items(), 1):
        surveys = [simulate(np.random.default_rng([1, number, seed])) for seed in range(sets)]
        outcomes = [outcome(by_whichk, survey) for survey in surveys]
        right, ari, _, confidence, no_clusters = np.mean(outcomes, axis=0)
        shares = [f"{share:.0%}" for share in (right, no_clusters, confidence)]
        print_row([name, *shares, f"{ari:.2f}" if surveys[0].k > 1 else ""])
        everything += outcomes
    print()
    print_header("confidence", "sets", "mean confidence", "right")
    right, _, _, confidence, _ = np.transpose(everything)
    for low, high in pairwise(BANDS):
        if (band := (low < confidence) & (confidence <= high)).any():
            shares = [f"{values[band].mean():.0%}" for values in (confidence, right)]
            print_row([f"{low:.0%} to {high:.0%}", band.sum(), *shares])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["peers", "families"])
    parser.add_argument("--sets", type=int, help="how many simulations, of each family")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # StepMix warns of every fit that stops at its limit of steps
    with threadpool_limits(1):
        if args.part == "peers":
            print_peers(args.sets or 60)
        else:
            print_families(args.sets or 100)


if __name__ == "__main__":
    main()
