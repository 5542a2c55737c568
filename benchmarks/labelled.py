"""How well the labels match reference labels on real data: python -m benchmarks.labelled FOLDER

FOLDER holds index.csv with the columns name and kind, labels.npz with each set's reference labellings, and
each set as NAME.csv.gz or NAME.npz. A reference label of -1 is not scored. `auto` gets only the data.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import whichk
from benchmarks.timing import print_header, print_row

BANDS = (0, 0.3, 0.6, 0.85, 1.001)  # of confidence


class Outcome(NamedTuple):
    name: str
    kind: str
    true_k: int
    k: int
    geometry: str
    verdict: str
    confidence: float
    ari: float


def read_set(folder: Path, name: str) -> Any:
    if (table := folder / f"{name}.csv.gz").exists():
        return table
    stored = np.load(path := folder / f"{name}.npz")
    if "indptr" in stored:
        return sparse.load_npz(path)
    X = stored["X"].astype(np.float32)
    return normalize(X) if stored["X"].dtype == np.int8 else X


def outcomes(folder: Path, geometry: str) -> Iterator[Outcome]:
    references = np.load(folder / "labels.npz")
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            result = whichk.choose_k(read_set(folder, row["name"]), geometry=geometry)
            labels, truths = result.at(result.segments).labels, np.atleast_2d(references[row["name"]])
            ari, true_k = max((adjusted_rand_score(y[y >= 0], labels[y >= 0]), y.max() + 1) for y in truths)
            answer = result.k, result.geometry, result.verdict, result.confidence
            yield Outcome(row["name"], row["kind"], int(true_k), *answer, ari)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--geometry", default="auto")
    parser.add_argument("--each", action="store_true", help="print a row for each set")
    options = parser.parse_args()
    found = list(outcomes(options.folder, options.geometry))
    if options.each:
        print_header(*Outcome._fields)
        for each in found:
            print_row([*each[:-2], f"{each.confidence:.0%}", f"{each.ari:.2f}"])
        print()
    print_header("kind", "sets", "mean ARI", "called clear", "k = 1", "k = 1 at 90% or more")
    for kind in dict.fromkeys(each.kind for each in found):
        own = [each for each in found if each.kind == kind]
        none = [each.confidence for each in own if each.k == 1]
        clear = sum(each.verdict == "clear" for each in own)
        ari = "" if kind == "single" else f"{np.mean([each.ari for each in own]):.3f}"
        print_row([kind, len(own), ari, clear, len(none), sum(each >= 0.9 for each in none)])
    print()
    print_header("sets with k above 1", "mean confidence", "k is right", "mean ARI")
    rows = np.array([(each.confidence, each.k == each.true_k, each.ari) for each in found if each.k > 1])
    bands = np.digitize(rows[:, 0], BANDS)
    for band in np.unique(bands):
        confidence, right, ari = rows[bands == band].mean(axis=0)
        print_row([np.sum(bands == band), f"{confidence:.0%}", f"{right:.0%}", f"{ari:.2f}"])


if __name__ == "__main__":
    main()
