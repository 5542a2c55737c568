"""Data for the speed benchmarks: what scikit-learn ships, and seeded simulations."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from sklearn import datasets


class Workload(NamedTuple):
    make: Callable[[], np.ndarray]
    k_max: int


def blobs(n: int, d: int, k: int, width: float = 1.0, seed: int = 0) -> np.ndarray:
    return datasets.make_blobs(n, d, centers=k, cluster_std=width, random_state=seed)[0].astype(np.float32)


def scattered(n: int, k: int, width: float, seed: int) -> np.ndarray:
    """Touching clusters in the plane, like the S and A sets of Fränti and Sieranoja."""
    random = np.random.default_rng(seed)
    side = int(np.ceil(np.sqrt(k * 1.3)))
    places = np.stack(np.divmod(random.choice(side**2, k, replace=False), side), axis=1)
    centers = places + random.uniform(-0.2, 0.2, (k, 2))
    return (centers[random.integers(k, size=n)] + random.normal(0, width, (n, 2))).astype(np.float32)


def measurements(n: int, d: int, k: int, seed: int) -> np.ndarray:
    """Standardised, correlated, heavy-tailed columns, like a table of measurements."""
    random = np.random.default_rng(seed)
    hidden = random.normal(0, 2, (k, 6))[random.integers(k, size=n)] + random.standard_t(5, (n, 6))
    X = hidden @ random.normal(size=(6, d)) + random.standard_t(4, (n, d))
    return ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)


def embeddings(n: int, d: int, k: int, seed: int) -> np.ndarray:
    """Unit-length rows in topics of unequal size, with a slowly falling spectrum."""
    random = np.random.default_rng(seed)
    spectrum = np.arange(1, d + 1, dtype=np.float32) ** -0.4
    topics = random.standard_normal((k, d), np.float32)[
        random.choice(k, n, p=random.dirichlet(np.full(k, 3.0)))
    ]
    X = (0.7 * topics + random.standard_normal((n, d), np.float32)) * spectrum
    X = X @ np.linalg.qr(random.standard_normal((d, d), np.float32))[0]
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def pixels(name: str) -> np.ndarray:
    return datasets.load_sample_image(name).reshape(-1, 3).astype(np.float32)


WORKLOADS = {
    "iris": Workload(lambda: datasets.load_iris().data, 10),
    "digits": Workload(lambda: datasets.load_digits().data, 20),
    "measurements": Workload(lambda: measurements(2310, 19, 7, seed=1), 20),
    "15 touching": Workload(lambda: scattered(5000, 15, 0.27, seed=2), 30),
    "50 touching": Workload(lambda: scattered(7500, 50, 0.18, seed=3), 80),
    "china.jpg": Workload(lambda: pixels("china.jpg"), 32),
    "blobs": Workload(lambda: blobs(100_000, 32, 20), 30),
    "wide blobs": Workload(lambda: blobs(50_000, 384, 20), 30),
    "tall blobs": Workload(lambda: blobs(1_000_000, 16, 12), 20),
    "wine": Workload(lambda: datasets.load_wine().data, 12),
    "overlapping": Workload(lambda: blobs(20_000, 8, 10, width=4, seed=4), 25),
    "embeddings": Workload(lambda: embeddings(20_000, 256, 16, seed=5), 24),
    "no clusters": Workload(lambda: np.random.default_rng(6).random((30_000, 6), np.float32), 20),
    "skewed": Workload(lambda: np.random.default_rng(7).lognormal(size=(12_000, 5)).astype(np.float32), 15),
}


def handwriting(n: int, seed: int) -> np.ndarray:
    """Images of 28 × 28 pixels: scikit-learn's digits, enlarged, turned, moved and bent at random."""
    random, digits = np.random.default_rng(seed), datasets.load_digits().images
    grid = np.mgrid[-13.5:14, -13.5:14].reshape(2, -1) / 2.8
    places = (np.eye(2) + random.normal(0, 0.13, (n, 2, 2))) @ grid + random.normal(3.5, 0.3, (n, 2, 1))
    places += 6 * ndimage.gaussian_filter(random.normal(size=(n, 2, 28, 28)), 4, axes=(2, 3)).reshape(
        n, 2, -1
    )
    which = np.repeat(random.integers(len(digits), size=(n, 1)), 784, axis=1)
    ink = ndimage.map_coordinates(digits, [which, places[:, 0], places[:, 1]], order=1)
    return np.clip(40 * (ink - 6), 0, 255).astype(np.float32)


def photograph(seed: int) -> np.ndarray:
    """The pixels of a random part of one of scikit-learn's two photographs."""
    random = np.random.default_rng(seed)
    top, left = random.integers(200), random.integers(300)
    image = datasets.load_sample_images().images[seed % 2]
    return image[top : top + 227, left : left + 340].reshape(-1, 3).astype(np.float32)


def real_measures(n: int, seed: int) -> np.ndarray:
    """Standardised rows of the 30 measures of scikit-learn's breast cancer table."""
    X = np.random.default_rng(seed).permutation(datasets.load_breast_cancer().data)[:n]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def uniform(n: int, d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).random((n, d), np.float32)


def skewed(n: int, d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).lognormal(size=(n, d)).astype(np.float32)


def overlapping(n: int, d: int, k: int, apart: float, seed: int) -> np.ndarray:
    """Round clusters of unit width, whose centres are about `apart` from each other."""
    random = np.random.default_rng(seed)
    centers = random.standard_normal((k, d), np.float32) * np.float32(apart / np.sqrt(2 * d))
    X = random.standard_normal((n, d), np.float32)
    X += centers[random.integers(k, size=n)]
    return X


def corners(seed: int) -> dict[str, Workload]:
    """The kinds of input on which the sweep gains least."""
    return {
        "wide, overlapping": Workload(lambda: overlapping(30_000, 512, 11, 6, seed), 24),
        "wide and tall": Workload(lambda: overlapping(400_000, 384, 12, 40, seed), 50),
        "images": Workload(lambda: handwriting(3000, seed), 220),
        "tiny": Workload(lambda: measurements(178, 13, 3, seed), 12),
        "no clusters": Workload(lambda: uniform(30_000, 6, seed), 20),
        "skewed": Workload(lambda: skewed(12_000, 5, seed), 15),
    }


def fresh(seed: int) -> dict[str, Workload]:
    """One workload of each kind. The seed draws the shape and the range of k, as well as the rows."""
    random = np.random.default_rng(seed)

    def between(low: int, high: int) -> int:
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    def clustered(make: Callable[..., np.ndarray], n: int, d: int, *more: float) -> Workload:
        k = between(5, 20)
        return Workload(partial(make, n, d, k, *more, seed), max(15, 2 * k))

    return {
        "small table": clustered(measurements, between(1200, 5000), between(4, 30)),
        "large table": clustered(measurements, between(20_000, 300_000), between(6, 40)),
        "blobs": clustered(blobs, between(5000, 300_000), between(3, 64), 1.0),
        "overlapping": clustered(overlapping, between(5000, 100_000), between(4, 64), 5.0),
        "embeddings": clustered(embeddings, between(4000, 40_000), between(128, 768)),
        "touching": Workload(
            partial(scattered, between(3000, 30_000), k := between(10, 40), 0.25, seed), 2 * k
        ),
        "images": Workload(partial(handwriting, between(1500, 8000), seed), between(15, 50)),
        "photograph": Workload(partial(photograph, seed), between(12, 40)),
        "no clusters": Workload(
            partial(uniform, between(2000, 100_000), between(2, 20), seed), between(12, 30)
        ),
        "skewed": Workload(partial(skewed, between(2000, 100_000), between(2, 20), seed), between(12, 30)),
    }
