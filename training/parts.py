"""Building blocks of the simulations: single clouds of rows, layouts of centres, and flaws."""

from typing import Any

import numpy as np
from numpy.random import Generator

Odds = dict[Any, float]
Labelled = tuple[np.ndarray, np.ndarray]  # rows, and their groups with -1 for noise
COLUMNS = {(1, 2): 3, (2, 3): 36, (3, 4): 9, (4, 11): 27, (11, 65): 22, (65, 520): 3}


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def pick(random: Generator, odds: Odds) -> Any:
    keys, shares = list(odds), np.array(list(odds.values()), float)
    return keys[random.choice(len(keys), p=shares / shares.sum())]


def within(random: Generator, ranges: Odds) -> float:
    return log_uniform(random, *pick(random, ranges))


def directions(random: Generator, n: int, d: int) -> np.ndarray:
    rows = random.normal(size=(n, d))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def rotation(random: Generator, d: int) -> np.ndarray:
    return np.linalg.qr(random.normal(size=(d, d)))[0] if d <= 64 else np.eye(d)[random.permutation(d)]


def evenly(random: Generator, n: int, d: int) -> np.ndarray:
    """Rows in the unit cube that keep their distance, as points placed by eye or on a grid do."""
    side = int(np.ceil(n ** (1 / d)))
    cells = np.stack(np.unravel_index(random.permutation(side**d)[:n], (side,) * d), axis=1)
    return (cells + 0.5 + random.uniform(-0.5, 0.5, (n, d)) * random.choice([0.02, 0.6, 1])) / side


CLOUDS = {
    "normal": 40,
    "heavy": 9,
    "radial": 8,
    "ball": 10,
    "box": 8,
    "skewed": 13,
    "bent": 4,
    "wedge": 4,
    "even": 4,
    "lumpy": 9,
    "warped": 7,
}


def cloud(random: Generator, kind: str, n: int, d: int, severity: float) -> np.ndarray:
    """One group with a single mode or plateau, centred, with about unit variance. Severity is from 0 to 1."""
    rows = random.normal(size=(max(n, 200), d))
    size = len(rows)
    if kind == "heavy":
        freedom = 9 - 6.5 * severity
        rows /= np.sqrt(random.chisquare(freedom, (size, random.choice([1, d]))) / freedom)
    elif kind == "radial":
        rows = directions(random, size, d) * np.abs(random.normal(size=(size, 1))) ** (0.6 + 0.7 * severity)
    elif kind == "ball":
        rows = directions(random, size, d) * random.random((size, 1)) ** (1 / d)
    elif kind == "even" and d <= 3:
        rows = evenly(random, n if severity < 0.5 else 2 * n + 4, d) - 0.5
        rows = random.permutation(rows[np.argsort(np.linalg.norm(rows, axis=1))[:n]])
        return rows / (np.sqrt(rows.var(axis=0).mean()) or 1)
    elif kind in ("box", "even"):
        rows = random.beta(*[random.choice([1, 1, 1.5, 2.5])] * 2, (size, d))
    elif kind == "skewed":
        shared = random.choice([0, random.uniform(0, 0.8)])
        rows = np.sqrt(1 - shared) * rows + np.sqrt(shared) * random.normal(size=(size, 1))
        rows = (
            np.exp(rows * (0.25 + 0.85 * severity))
            if random.random() < 0.6
            else random.gamma(5 ** (1 - severity), size=(size, d))
        )
    elif kind == "bent":
        rows[:, -1] += (0.2 + 0.6 * severity) * rows[:, 0] ** 2 * (d > 1)
    elif kind == "wandering":
        rows = np.cumsum(rows, axis=0) + random.normal(0, np.sqrt(size) * random.uniform(0, 0.2), rows.shape)
    elif kind == "lumpy":
        rows = _lumpy(random, rows, severity)
    elif kind == "warped":
        rows = _warped(random, rows, severity)
    elif kind == "wedge":
        rows = random.dirichlet(np.full(d + 1, 1 + severity), size)[:, :d]
    return ((rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).mean()))[:n]


def _lumpy(random: Generator, rows: np.ndarray, severity: float) -> np.ndarray:
    """Real groups have variants: overlapping lumps of unequal size, themselves a little lumpy."""
    n, d = rows.shape
    for count, reach in [(int(random.integers(8, 60)), 1.1), (int(random.integers(3, 9)), 1.6)]:
        rank = int(random.integers(1, min(d, 6) + 1))
        lumps = (
            random.normal(size=(count, rank))
            @ directions(random, rank, d)
            * reach
            * (0.4 + severity)
            / rank**0.5
        )
        rows = rows + lumps[random.choice(count, n, p=random.dirichlet(np.full(count, 2.0)))]
    return rows


def _warped(random: Generator, rows: np.ndarray, severity: float) -> np.ndarray:
    """A few hidden causes, seen through smooth curves in every column."""
    d = rows.shape[1]
    rank = min(d, int(random.integers(2, 7)))
    hidden = rows[:, :rank] * np.arange(1, rank + 1) ** -0.5 @ random.normal(size=(rank, 2 * d + 4))
    curves = np.sin(hidden * (0.3 + 0.7 * severity) + random.uniform(0, 7, 2 * d + 4)) @ random.normal(
        size=(2 * d + 4, d)
    )
    return curves / curves.std() + random.normal(0, random.uniform(0.15, 0.6), rows.shape)


def stretch(random: Generator, d: int, most: float) -> np.ndarray:
    """A linear map that keeps the mean variance, with axes that differ by up to a factor `most`."""
    places = random.random(d) if random.random() < 0.6 else 1 - np.log(np.arange(1, d + 1)) / np.log(d + 1)
    axes = most ** ((places - places.min()) / (np.ptp(places) or 1))
    axes /= np.sqrt(np.mean(axes**2))
    return axes[:, None] * (rotation(random, d) if random.random() < 0.75 else np.eye(d))


def packed(random: Generator, k: int, d: int, tries: int) -> np.ndarray:
    """Centres that each keep as far from those before as the best of a few tries allows."""
    box = random.random() < 0.6
    offers = random.random((k, tries, d)) if box else random.normal(size=(k, tries, d))
    centers = offers[:1, 0]
    for offer in offers[1:]:
        room = np.linalg.norm(offer[:, None] - centers, axis=2).min(axis=1)
        centers = np.vstack([centers, offer[room.argmax()]])
    return centers


LAYOUTS = {"random": 34, "packed": 36, "grid": 11, "chain": 6, "circle": 4, "nested": 9}


def layout(random: Generator, kind: str, k: int, d: int) -> np.ndarray:
    """k centres, at no particular scale. In many columns they often span only a few directions."""
    span = d if random.random() < 0.7 else int(random.integers(1, min(d, 8) + 1))
    span = max(span, min(d, 2)) if k > 8 else span
    if kind == "grid":
        span = min(span, int(random.integers(2, 4)))
        side = int(np.ceil(k ** (1 / span) - 1e-9))
        centers = np.stack(np.unravel_index(np.arange(k), (side,) * span), axis=1).astype(float)
        centers[:, -1] += 0.5 * (centers[:, 0] % 2) * (random.random() < 0.3) * (span > 1)
        centers += random.normal(0, random.choice([0, 0.04, 0.1]), centers.shape)
    elif kind == "chain":
        steps = np.cumsum(random.normal(0, random.uniform(0, 0.35), (k, span)), axis=0) + np.eye(span)[0]
        steps *= np.exp(random.normal(0, random.uniform(0, 0.3), (k, 1))) / np.linalg.norm(
            steps, axis=1, keepdims=True
        )
        centers = np.cumsum(steps, axis=0)
    elif kind == "circle" and d > 1 and k <= 16:
        hub = k > 4 and random.random() < 0.4
        angles = 2 * np.pi * np.arange(k) / (k - hub)
        centers = np.stack([np.cos(angles), np.sin(angles)], axis=1) * (np.arange(k) >= hub)[:, None]
    elif kind == "nested" and k > 2:
        n_families = int(random.integers(2, max(3, k // 2 + 1)))
        families = np.r_[np.arange(n_families), random.integers(n_families, size=k - n_families)]
        centers = packed(random, n_families, span, 6)[families] * log_uniform(random, 1.5, 8)
        for family in range(n_families):
            centers[families == family] += packed(random, (families == family).sum(), span, 6)
    else:
        centers = packed(
            random,
            k,
            span,
            1 if kind == "random" and (span > 2 or k < 7) else int(log_uniform(random, 2, 30)),
        )
    centers = np.pad(centers, ((0, 0), (0, d - centers.shape[1])))
    return centers @ rotation(random, d) if random.random() < 0.7 else centers


def with_flaws(
    random: Generator, X: np.ndarray, labels: np.ndarray, fineness: float = 1, clutter: float = 0.13
) -> tuple[np.ndarray, np.ndarray]:
    """What real data adds: noise (labelled -1), outliers, idle columns, rounding, rescaling."""
    (n, d), extra = X.shape, np.empty((0, X.shape[1]))
    if random.random() < clutter:
        margin = np.ptp(X, axis=0) * random.uniform(0, 0.15)
        extra = random.uniform(
            X.min(axis=0) - margin, X.max(axis=0) + margin, (int(n * log_uniform(random, 0.01, 0.2)), d)
        )
    elif random.random() < 0.07:
        count = int(random.integers(1, 3 + n // 150))
        extra = X.mean(axis=0) + directions(random, count, d) * np.sqrt(X.var(axis=0).sum()) * random.uniform(
            2, 6, (count, 1)
        )
    X, labels = np.vstack([X, extra]), np.r_[labels, np.full(len(extra), -1)]
    width = fineness * np.sqrt(np.mean([X[labels == j].var(axis=0).mean() for j in range(labels.max() + 1)]))
    if random.random() < 0.08:
        X = np.hstack(
            [
                X,
                random.normal(0, width * random.uniform(0.3, 1.3), (len(X), int(log_uniform(random, 1, 20)))),
            ]
        )
    if random.random() < 0.08:
        step = width * log_uniform(random, 0.15, 1.4)
        X = np.round(X / step) * step
    if random.random() < 0.14:
        X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12)
    if X.shape[1] >= 8 and random.random() < 0.08:
        X = X + random.normal(0, X.std() * random.uniform(0, 1), X.shape[1])
        X = X / np.linalg.norm(X, axis=1, keepdims=True)
    return X, labels
