"""Each feature and interface beside the usual alternative: python -m benchmarks.features [WORD ...]

The inputs are not those that the engine was tuned on. Words select the rows whose names hold them.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from kneed import KneeLocator
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image
from sklearn.preprocessing import StandardScaler

import whichk
from benchmarks.sweep import with_faiss, with_one_start, with_superkmeans
from benchmarks.timing import duration, print_header, print_row, python, silenced, timed
from benchmarks.workloads import blobs, embeddings, measurements

Work = Callable[[], object]
Race = tuple[str, Work, dict[str, Work]]

LOOP_SCRIPT = """
import sys, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
table = pd.read_csv(sys.argv[1])
X = StandardScaler().fit_transform(table.select_dtypes("number"))
inertia = [KMeans(k, n_init=1).fit(X).inertia_ for k in range(1, 21)]
"""
PLOT_SCRIPT = """
import matplotlib.pyplot as plt
_, (curve, scatter) = plt.subplots(1, 2)
curve.plot(inertia)
scatter.scatter(*X[:5000, :2].T, c=KMeans(4).fit_predict(X)[:5000])
plt.savefig(sys.argv[2])
"""
PALETTE_SCRIPT = """
import sys, numpy as np
from PIL import Image
from sklearn.cluster import KMeans
image = np.asarray(Image.open(sys.argv[1]))
fits = [KMeans(k, n_init=1).fit(image.reshape(-1, 3)) for k in (8, 16, 32, 64)]
Image.fromarray(fits[-1].cluster_centers_[fits[-1].labels_].reshape(image.shape).astype("uint8")).save(sys.argv[2])
"""


def every_k(fit: Callable[[np.ndarray, int], float], X: np.ndarray, k_max: int) -> list[float]:
    return [fit(X, k) for k in range(1, k_max + 1)]


def sweeps() -> Iterator[Race]:
    random = np.random.default_rng(11)
    inputs = {
        "one column": (blobs(100_000, 1, 4, seed=11), 20),
        "2,000 columns": (blobs(4000, 2000, 8, width=8, seed=12), 20),
        "k to 200": (blobs(20_000, 8, 120, seed=13), 200),
        "float64": (measurements(200_000, 20, 9, seed=14).astype(np.float64), 20),
        "duplicates": (blobs(400, 6, 7, seed=15)[random.integers(400, size=200_000)], 20),
        "no clusters": (random.standard_normal((100_000, 16), np.float32), 20),
        "unit embeddings": (embeddings(40_000, 768, 25, seed=16), 30),
        "small": (measurements(1200, 8, 4, seed=17), 20),
    }
    for name, (X, k_max) in inputs.items():
        single = X.astype(np.float32)
        peers = {"faiss": with_faiss, "SuperKMeans": with_superkmeans}
        loops = {peer: partial(every_k, fit, single, k_max) for peer, fit in peers.items()}
        yield f"`sweep`, {name}, {len(X):,}×{X.shape[1]}", partial(whichk.sweep, X, k_max), loops

    X, weights = blobs(100_000, 8, 10, seed=18), random.exponential(size=100_000)
    weighted = partial(every_k, lambda X, k: KMeans(k, n_init=1).fit(X, sample_weight=weights), X, 20)
    yield (
        "`sweep`, weights, 100,000×8",
        partial(whichk.sweep, X, sample_weight=weights),
        {"KMeans loop": weighted},
    )
    for X in (measurements(300, 5, 3, seed=19), measurements(20_000, 12, 6, seed=19)):
        ours = partial(whichk.sweep, X, 12, search="independent")
        yield (
            f"textbook curve, {len(X):,}×{X.shape[1]}",
            ours,
            {"10 starts": partial(every_k, with_ten_starts, X, 12)},
        )


def with_ten_starts(X: np.ndarray, k: int) -> float:
    return KMeans(k, n_init=10).fit(X).inertia_


def kneed_on(fit: Callable[[np.ndarray, int], float], X: np.ndarray) -> int:
    return KneeLocator(range(1, 21), every_k(fit, X, 20), curve="convex", direction="decreasing").knee


def choices() -> Iterator[Race]:
    noise = np.random.default_rng(20).normal(size=(1100, 3))
    for X in (
        noise,
        blobs(1100, 10, 5, seed=21),
        blobs(6000, 2, 40, width=0.2, seed=22),
        measurements(8000, 30, 6, seed=23),
    ):
        yield (
            f"`choose_k`, {len(X):,}×{X.shape[1]}",
            partial(whichk.choose_k, X),
            {"10 starts, kneed": partial(kneed_on, with_ten_starts, X)},
        )
    for X in (blobs(110_000, 2, 5, width=0.5, seed=24), blobs(300_000, 12, 7, seed=24)):
        swept = partial(whichk.sweep, X, whichk.choose_k(X).sweep.ks[-1])
        yield (
            f"`choose_k`, {len(X):,}×{X.shape[1]}",
            partial(whichk.choose_k, X),
            {"its own sweep": swept},
        )
    frame = pd.DataFrame(measurements(50_000, 10, 5, seed=25), columns=list("abcdefghij"))
    scaled = partial(StandardScaler().fit_transform, frame)
    yield (
        "`choose_k`, frame, 50,000×10",
        lambda: whichk.choose_k(frame).labels,
        {"1 start, kneed": lambda: kneed_on(with_one_start, scaled())},
    )
    for n in (20, 20_000):
        x = np.arange(1.0, n + 1)
        y = np.maximum(n / 4 - x, 0) + n / x
        yield (
            f"`find_elbow`, {n:,} points",
            partial(whichk.find_elbow, x, y),
            {"kneed": partial(KneeLocator, x, y, curve="convex", direction="decreasing")},
        )


def estimators() -> Iterator[Race]:
    for X in (blobs(500, 4, 4, seed=26), blobs(500_000, 24, 12, seed=26)):
        shape, ours = f"{len(X):,}×{X.shape[1]}", whichk.AutoKMeans().fit(X)
        theirs = KMeans(ours.n_clusters_).fit(X)
        yield (
            f"`AutoKMeans.fit`, {shape}",
            partial(whichk.AutoKMeans().fit, X),
            {"1 start, kneed": partial(kneed_on, with_one_start, X)},
        )
        for method in ("predict", "transform"):
            yield (
                f"`AutoKMeans.{method}`, {shape}",
                partial(getattr(ours, method), X),
                {"KMeans": partial(getattr(theirs, method), X)},
            )


def commands() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield (
            "`whichk --help`",
            python("-m", "whichk", "--help"),
            {"importing scikit-learn": python("-c", "import sklearn.cluster")},
        )
        for n in (300, 100_000):
            table = folder / f"{n}.csv"
            pd.DataFrame(measurements(n, 6, 3, seed=27), columns=list("abcdef")).to_csv(table, index=False)
            yield (
                f"`whichk FILE`, {n:,}×6",
                python("-m", "whichk", table),
                {"pandas, 1 start": python("-c", LOOP_SCRIPT, table)},
            )
            plotted = {
                "the same, pyplot": python("-c", LOOP_SCRIPT + PLOT_SCRIPT, table, folder / "theirs.png")
            }
            for option, file in (("--report", "out.html"), ("--plot", "out.png")):
                yield (
                    f"`whichk FILE {option}`, {n:,}×6",
                    python("-m", "whichk", table, option, folder / file),
                    plotted,
                )
        Image.fromarray(load_sample_image("flower.jpg")).save(image := folder / "flower.png")
        ours = python("-m", "whichk", "palette", image, "--out", folder / "ours.png")
        yield (
            "`whichk palette`, 427×640",
            ours,
            {"KMeans at 4 sizes": python("-c", PALETTE_SCRIPT, image, folder / "theirs.png")},
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    words, rows = parser.parse_args().words, []
    for races in (sweeps, choices, estimators, commands):
        for name, ours, others in races():
            if not words or any(word in name for word in words):
                with silenced():
                    ours()  # may compile
                    mine = timed(ours)[0]
                    theirs, other = min((timed(work, patience=2)[0], other) for other, work in others.items())
                rows.append((theirs / mine, [name, duration(mine), other, duration(theirs)]))
    print_header("task", "whichk", "alternative", "its time", "ratio")
    for ratio, cells in sorted(rows):
        print_row([*cells, f"{ratio:.3g}"])


if __name__ == "__main__":
    main()
