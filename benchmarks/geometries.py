"""How fast `auto` labels clusters that are not round, beside peers: python -m benchmarks.geometries

The peers are told the least size of a cluster, 1% of the rows, and the rows that they call noise are left
out of their score. whichk gets only the data.
"""

import argparse
from collections.abc import Callable

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import whichk
from benchmarks.timing import duration, print_header, print_row, timed
from training import lifelike

Labelled = tuple[np.ndarray, np.ndarray]


def moons() -> Labelled:
    return datasets.make_moons(250_000, noise=0.06, random_state=0)


def cigars(n_rows: int = 150_000) -> Labelled:
    random, truth = np.random.default_rng(0), np.arange(n_rows) % 5
    X = random.normal(size=(n_rows, 6)) * [12, 1, 1, 1, 1, 1] + 7 * np.eye(6)[1 + truth]
    return X @ np.linalg.qr(random.normal(size=(6, 6)))[0], truth


def embeddings() -> Labelled:
    """20 topics of unequal size, each with 8 subtopics."""
    random = np.random.default_rng(0)
    truth = random.choice(20, 60_000, p=random.dirichlet(np.full(20, 5.0)))
    topics, subtopics = (random.standard_normal((count, 384), np.float32) for count in (20, 160))
    X = 0.7 * topics[truth] + 0.35 * subtopics[8 * truth + random.integers(8, size=len(truth))]
    X = (X + random.standard_normal(X.shape, np.float32)) * np.arange(1, 385, dtype=np.float32) ** -0.3
    return X / np.linalg.norm(X, axis=1, keepdims=True), truth


def measurements() -> Labelled:
    """The first simulated table that is large enough, cut to 1,000 rows."""
    random = np.random.default_rng(0)
    while len((made := lifelike.measurements(random, 4))[1]) < 1000:
        pass
    rows = random.permutation(len(made[1]))[:1000]
    return made[0][rows], made[1][rows]


def hdbscan(X: np.ndarray) -> np.ndarray:
    from fast_hdbscan import HDBSCAN

    return HDBSCAN(min_cluster_size=len(X) // 100, min_samples=10).fit_predict(X)


def evoc(X: np.ndarray) -> np.ndarray:
    from evoc import EVoC

    return EVoC(base_min_cluster_size=len(X) // 100).fit_predict(X)


def kneed(X: np.ndarray) -> np.ndarray:
    from kneed import KneeLocator

    fits = {k: KMeans(k, n_init=10, random_state=0).fit(X) for k in range(1, 21)}
    knee = KneeLocator(
        list(fits), [fit.inertia_ for fit in fits.values()], curve="convex", direction="decreasing"
    )
    return fits[knee.knee or 1].labels_


CASES: dict[str, tuple[Callable[[], Labelled], str, Callable[[np.ndarray], np.ndarray]]] = {
    "moons": (moons, "fast_hdbscan", hdbscan),
    "cigars": (cigars, "fast_hdbscan", hdbscan),
    "embeddings": (embeddings, "EVoC", evoc),
    "blobs": (lambda: datasets.make_blobs(1000, 8, centers=5, random_state=0), "KMeans and kneed", kneed),
    "measurements": (measurements, "KMeans and kneed", kneed),
    "few cigars": (lambda: cigars(1000), "KMeans and kneed", kneed),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of: {', '.join(CASES)}")
    print_header("data", "shape", "geometry", "time", "ARI", "peer", "its time", "its ARI", "times as fast")
    for name in parser.parse_args().cases or CASES:
        make, peer_name, peer = CASES[name]
        X, truth = make()
        geometry = whichk.choose_k(X).geometry
        peer(X[:5000])  # compiles it
        ours, labels = timed(lambda X=X: whichk.choose_k(X).labels)
        theirs, found = timed(lambda X=X, peer=peer: peer(X))
        print_row(
            [
                *(name, f"{X.shape[0]:,} × {X.shape[1]}", geometry),
                *(duration(ours), f"{adjusted_rand_score(truth, labels):.3f}"),
                *(
                    peer_name,
                    duration(theirs),
                    f"{adjusted_rand_score(truth[found >= 0], found[found >= 0]):.3f}",
                ),
                f"{theirs / ours:.1f}",
            ]
        )


if __name__ == "__main__":
    main()
