"""Simulations of gaps that are no clusters, and of real groups that look like those or are easily missed."""

import numpy as np
from numpy.random import Generator

from training.lifelike import measurements
from training.parts import Labelled, cloud, directions, log_uniform, packed, pick, stretch


def _standardised(X: np.ndarray) -> np.ndarray:
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _as_prepared(random: Generator, X: np.ndarray) -> np.ndarray:
    """Amounts as a table's preparation leaves them: some or all as logarithms, and standardised."""
    typical = np.where(np.median(X, axis=0) > 0, np.median(X, axis=0), X.std(axis=0) + 1e-9)
    offsets = typical * np.maximum(0.02, 2 * (X <= 0).mean(axis=0))
    logged = (random.random(X.shape[1]) < pick(random, {0: 1, 0.5: 2, 1: 2})) & (X.min(axis=0) >= 0)
    return _standardised(np.where(logged, np.log(np.abs(X) + offsets), X))


def _small_counts(random: Generator, keenness: np.ndarray) -> np.ndarray:
    return random.poisson(log_uniform(random, 0.3, 5) * np.exp(random.uniform(0, 0.9) * keenness.clip(-3, 3)))


def _one_group(X: np.ndarray) -> Labelled:
    return X, np.zeros(len(X), int)


def products(random: Generator) -> Labelled:
    """Orders or customers: a small count, a price, and columns that are worked out from those."""
    n = int(log_uniform(random, 150, 4000))
    keenness = random.normal(size=n)
    count = _small_counts(random, keenness) + pick(random, {1: 4, 0: 1})
    price = np.exp(
        3 + random.normal(0, log_uniform(random, 0.15, 0.9), n) + random.uniform(0, 0.2) * keenness
    )
    days = random.random((2, n)) ** (1 / count.clip(1))
    others = [
        price,
        count * price * random.uniform(0.8, 1, n),
        (365 * (1 - days[0])).round(),
        (365 * days[0] * days[1] * (count > 1)).round(),
        count + random.poisson(count * random.uniform(0.2, 4)),
        random.normal(40, 10, n).round(),
    ]
    kept = [
        each
        for each, odds in zip(others, (0.7, 0.15, 0.4, 0.25, 0.25, 0.25), strict=True)
        if random.random() < odds
    ]
    return _one_group(_as_prepared(random, np.column_stack([count, count * price, *kept])))


def heaps(random: Generator) -> Labelled:
    """Related amounts and counts, of which some are often zero, or held at a limit."""
    n, d = int(log_uniform(random, 100, 3500)), int(log_uniform(random, 1, 16))
    shared = random.uniform(0, 0.8, d)
    hidden = shared * random.normal(size=(n, 1)) + np.sqrt(1 - shared**2) * random.normal(size=(n, d))
    X = np.exp(hidden * random.uniform(0.2, 1.1, d))
    for column in random.choice(d, int(log_uniform(random, 1, d + 1)), replace=False):
        own, share = X[:, column], pick(random, {random.uniform(0.05, 0.7): 4, random.uniform(0.7, 0.98): 1})
        kind = pick(random, {"floor": 3, "none": 4, "ceiling": 1, "count": 3})
        if kind == "floor":
            X[:, column] = (own - np.quantile(own, share)).clip(0)
        elif kind == "none":  # whether there is any amount hardly follows the other columns
            odds = hidden[:, column] * random.uniform(0, 0.7) + random.normal(size=n)
            X[:, column] = np.where(odds > np.quantile(odds, share), own ** (1 + 0.5 / np.log(own).std()), 0)
        elif kind == "ceiling":
            X[:, column] = np.minimum(own, np.quantile(own, 1 - 0.4 * share))
        else:
            X[:, column] = _small_counts(random, hidden[:, column])
    return _one_group(_as_prepared(random, X))


def random_walks(random: Generator) -> Labelled:
    """Series that drift by chance, as they are or compared by their correlation."""
    n, d = int(log_uniform(random, 60, 2000)), int(log_uniform(random, 6, 100))
    X = cloud(random, pick(random, {"normal": 3, "heavy": 1}), n, d, random.random())
    X = (X + random.normal(0, pick(random, {0: 3, 0.15: 1}), (n, 1))).cumsum(axis=1)
    if random.random() < 0.8:
        X -= X.mean(axis=1, keepdims=True)
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return _one_group(X)


def groups_with_heaps(random: Generator) -> Labelled:
    """Real groups, in columns of which some have a floor or are small counts."""
    X, labels = measurements(random)
    for column in np.flatnonzero(random.random(X.shape[1]) < random.uniform(0.1, 0.8)):
        X[:, column] = (X[:, column] - np.quantile(X[:, column], random.uniform(0.1, 0.75))).clip(0)
        if random.random() < 0.5:
            X[:, column] = np.ceil(X[:, column] * random.uniform(1, 3))
    return _standardised(X), labels


def even_columns(random: Generator) -> Labelled:
    """A small table whose groups are spread evenly over a column or two, as people are over their ages."""
    k, d = pick(random, {1: 2, 2: 2, 3: 3, 4: 3, 5: 3, 6: 2, 8: 1}), pick(random, {1: 1, 2: 4, 3: 2})
    shares = np.exp(random.normal(0, 0.45, k))
    labels = np.repeat(np.arange(k), (log_uniform(random, 20, 120) * shares + 10).astype(int))
    centers, widths = packed(random, k, d, 12), np.exp(random.normal(0, 0.25, (k, d)))
    if k > 1:
        centers *= (
            random.uniform(4, 7) / np.sort(np.linalg.norm(centers[:, None] - centers, axis=2))[:, 1].min()
        )
    columns = [centers[labels] + widths[labels] * random.normal(size=(len(labels), d))]
    for _ in range(pick(random, {1: 3, 2: 1})):
        spans = np.where(random.random(k) < 0.4, random.uniform(0.25, 1, k), 1)
        starts = (1 - spans) * random.uniform(0, 0.6, k)
        even = starts[labels] + spans[labels] * random.random(len(labels))
        columns.append(np.round(even * pick(random, {50: 2, 10_000: 1}))[:, None])
    return _standardised(np.hstack(columns)), labels


def far_specks(random: Generator) -> Labelled:
    """A few rows that lie together, far from one or more large groups."""
    k, d = pick(random, {1: 3, 2: 1, 3: 1}), int(log_uniform(random, 1, 20))
    labels = np.r_[random.integers(k, size=int(log_uniform(random, 200, 3000))), [k] * random.integers(6, 25)]
    centers = directions(random, 1, d) * np.arange(k + 1)[:, None] * random.uniform(5, 9)
    way = directions(random, 1, d)[0] if random.random() < 0.5 else np.eye(d)[-1]
    centers[k] = way * log_uniform(random, 9, 40) - centers[k - 1]
    if np.linalg.norm(centers[:k] - centers[k], axis=1).min() < 9:
        return far_specks(random)
    X = centers[labels] + cloud(random, pick(random, {"normal": 3, "box": 1}), len(labels), d, 0)
    return _standardised(X) if random.random() < 0.5 else X, labels


def specks_in_large_data(random: Generator) -> Labelled:
    """The same where the few rows are so far out, and so rare, that they dwarf the other groups' gaps."""
    k, d = pick(random, {1: 2, 2: 2, 3: 2, 4: 1, 6: 1}), int(log_uniform(random, 2, 10))
    labels = random.integers(k, size=int(log_uniform(random, 1500, 50_000)))
    centers = packed(random, k, d, 8)
    if k > 1:
        centers *= (
            log_uniform(random, 5, 15)
            / np.sort(np.linalg.norm(centers[:, None] - centers, axis=2))[:, 1].min()
        )
    reach = (np.linalg.norm(centers, axis=1).max() + 4) * log_uniform(random, 2.5, 150)
    centers = np.vstack([centers, reach * directions(random, 1, d)])
    labels = np.r_[labels, [k] * int(log_uniform(random, 6, 60))]
    return centers[labels] + random.normal(size=(len(labels), d)), labels


def shallow_valleys(random: Generator) -> Labelled:
    """Many rows, in two groups that only so many can tell apart, or in one group that is as broad."""
    n, d = int(log_uniform(random, 6000, 50_000)), pick(random, {1: 2, 2: 3, 3: 1, 5: 1})
    labels = (random.random(n) < random.uniform(0.4, 0.6)).astype(int)
    kind = pick(random, {"two": 5, "blend": 2, "box": 1, "skewed": 1, "heavy": 1})
    X = cloud(random, "normal" if kind in ("two", "blend") else kind, n, d, random.random())
    if kind == "two":
        X[:, 0] += labels * random.uniform(2.35 + 35 / np.sqrt(n), 3.1)
    elif kind == "blend":
        X[:, 0] += labels * random.uniform(1, 2.1)
    X = X @ stretch(random, d, pick(random, {1: 2, 1.4: 1}))
    return (X, labels) if kind == "two" else _one_group(X)


def handful(random: Generator) -> Labelled:
    """So few rows that chance parts them as well as groups do."""
    n, d = int(random.integers(3, 14)), int(log_uniform(random, 1, 150))
    k = min(pick(random, {1: 4, 2: 4, 3: 2}), n - 1)
    labels = np.r_[np.arange(k), random.integers(k, size=n - k)]
    centers = packed(random, k, d, 6) * log_uniform(random, 3, 30) / d**0.25
    return centers[labels] + cloud(random, pick(random, {"normal": 3, "skewed": 1}), n, d, 0.5), labels
