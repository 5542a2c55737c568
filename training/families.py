"""The simulated data sets that the default rule learns from. Each gives rows and their true groups."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from training.figures import figure
from training.parts import (
    CLOUDS,
    COLUMNS,
    Labelled,
    cloud,
    directions,
    layout,
    log_uniform,
    pick,
    stretch,
    with_flaws,
    within,
)
from training.recipes import CLUTTERED, COMMON, Recipe


def group_sizes(random: Generator, k: int, recipe: Recipe = COMMON) -> np.ndarray:
    each = within(random, recipe.rows_each)
    each = min(max(each, 25 * (k > 30)), (14_000 if k > 30 or random.random() < 0.1 else 4500) / k)
    shares = np.exp(random.normal(0, pick(random, recipe.imbalance), k))
    return np.maximum(each * shares / shares.mean(), min(each, 8)).astype(int)


def mixture(random: Generator, recipe: Recipe = COMMON) -> Labelled:
    k, d = int(within(random, recipe.k)), int(within(random, recipe.columns))
    d = min(d, 16) if k > 32 else d
    d = 2 if d == 1 and k > 8 else d
    sizes = group_sizes(random, k, recipe)
    sizes = np.maximum(sizes * min(1, 2e5 / (d * sizes.sum())), 4).astype(int)
    most = pick(random, recipe.stretch)
    maps = [stretch(random, d, random.uniform(1, most)) for _ in range(pick(random, {1: 1, k: 3}))]
    scales = np.exp(random.normal(0, pick(random, recipe.widths), k))
    if random.random() < recipe.equal_density:
        scales = (sizes / sizes.mean()) ** (1 / max(d, 2))
    maps = [maps[j % len(maps)] * scales[j] for j in range(k)]

    centers = layout(random, pick(random, recipe.layouts), k, d)
    if random.random() < recipe.growth:  # one cause, such as size, both parts the groups and stretches each
        axis = np.linalg.svd(centers - centers.mean(axis=0), full_matrices=False)[2][0]
        growth = np.eye(d) + random.uniform(0.5, 2.5) * np.outer(axis, axis)
        maps = [each @ growth for each in maps]
    centers = centers * within(random, recipe.closest) / max(_least_separation(centers, maps), 1e-6)

    kinds = [pick(random, recipe.clouds) for _ in range(pick(random, {1: 4, k: 1}))]
    severity = random.random() * recipe.severity
    groups = [cloud(random, kinds[j % len(kinds)], n, d, severity) for j, n in enumerate(sizes)]
    if recipe.variants:  # a second cause, such as sex or batch, shifts half of every group the same way
        shift = directions(random, 1, d) * random.uniform(2, 3.6)
        groups = [group + shift * (random.integers(2, size=(len(group), 1)) - 0.5) for group in groups]
    X = np.vstack([group @ maps[j] + centers[j] for j, group in enumerate(groups)])
    if random.random() < 0.05:  # amounts, whose spread grows with their size
        X = np.exp((X - X.mean(axis=0)) / X.std(axis=0) * random.uniform(0.1, 0.45))
    return with_flaws(random, X, np.repeat(np.arange(k), sizes), clutter=recipe.clutter)


def _least_separation(centers: np.ndarray, maps: list[np.ndarray]) -> float:
    offsets = centers[:, None] - centers
    widths = np.stack([np.linalg.norm(offsets[j] @ each.T, axis=1) for j, each in enumerate(maps)])
    separations = (offsets**2).sum(axis=2) / ((widths + widths.T) / 2 + 1e-300)
    return separations[~np.eye(len(centers), dtype=bool)].min()


def _discrete(random: Generator, hidden: np.ndarray) -> np.ndarray:
    """Ratings, flags or counts that follow hidden scores."""
    kind = pick(random, {"ratings": 5, "flags": 2, "counts": 3})
    if kind == "counts":
        return random.poisson(
            log_uniform(random, 0.7, 20) * np.exp(hidden.clip(-6, 6) * random.uniform(0, 0.6))
        ).astype(float)
    levels = 2 if kind == "flags" else int(random.choice([3, 4, 5, 5, 5, 7, 10]))
    if random.random() < 0.15:
        return np.floor(levels / (1 + np.exp(-1.7 * hidden)))
    scores = (hidden + random.normal(0, 0.4, hidden.shape[1])) * levels / random.uniform(3.5, 6) + (
        levels - 1
    ) / 2
    return np.round(scores).clip(0, levels - 1)


def discrete_mixture(random: Generator) -> Labelled:
    k, d = int(log_uniform(random, 2, 9)), int(log_uniform(random, 3, 50))
    labels = np.repeat(np.arange(k), np.minimum(group_sizes(random, k), 600) + 10)
    hidden = random.normal(0, log_uniform(random, 1, 4), (k, d))[labels] + random.normal(
        size=(len(labels), d)
    )
    return _discrete(random, hidden / hidden.std()), labels


def single(random: Generator) -> Labelled:
    """One group, however skewed, stretched, heavy-tailed or coarse."""
    d = int(within(random, COLUMNS) if random.random() < 0.6 else log_uniform(random, 2, 40))
    n = int(log_uniform(random, *pick(random, {(8, 60): 10, (60, 3000): 80, (3000, 15_000): 10})))
    n = min(n, 200_000 // d)
    kind = pick(random, {"cloud": 62, "factors": 14, "discrete": 17, "blend": 7})
    if kind == "cloud":
        shape = pick(random, CLOUDS | {"normal": 16, "skewed": 20, "box": 14, "lumpy": 4, "warped": 4})
        X = cloud(random, shape, n, d, random.random() * (0.3 if shape in ("lumpy", "warped") else 1))
        X = X @ stretch(random, d, pick(random, {1: 4, 2: 2, 5: 3, 20: 2}))
    elif kind == "blend":  # parts too close to leave any dip between them
        parts = random.normal(size=(int(random.integers(2, 5)), d))
        parts *= random.uniform(0.5, 1.8) / np.linalg.norm(parts[:, None] - parts, axis=2).max()
        X = cloud(random, "normal", n, d, 0) + parts[random.integers(len(parts), size=n)]
    else:
        rank = int(random.integers(1, min(d, 5) + 1))
        factors = cloud(random, pick(random, CLOUDS | {"normal": 90}), n, rank, random.random())
        loadings = random.normal(random.choice([0, 1]), 1, (rank, d)) * pick(
            random, {0: 1, 0.5: 2, 1: 2, 2.5: 1}
        )
        X = factors @ loadings + random.normal(size=(n, d))
        X = _discrete(random, X / X.std()) if kind == "discrete" else X
    labels = np.zeros(n, int)
    return (X, labels) if kind == "discrete" else with_flaws(random, X, labels)


def flawed_figure(random: Generator) -> Labelled:
    X, labels = figure(random)
    return with_flaws(random, X, labels, fineness=0.06) if random.random() < 0.7 else (X, labels)


def survey_table(random: Generator) -> Labelled:
    """One population as real tables have it: small families of rows, skewed columns, rounding, copies."""
    n, d = int(log_uniform(random, 150, 4000)), int(log_uniform(random, 3, 25))
    mixing = random.normal(size=(d, d)) * np.arange(1, d + 1)[:, None] ** -random.uniform(0.3, 1)
    families = random.normal(size=(int(n / log_uniform(random, 2, 12)), d))
    kinship = random.uniform(0.2, 0.9)
    X = families[
        random.choice(len(families), n, p=random.dirichlet(np.full(len(families), random.uniform(0.7, 3))))
    ]
    X = (np.sqrt(kinship) * X + np.sqrt(1 - kinship) * random.normal(size=(n, d))) @ mixing
    X /= X.std(axis=0)
    skews = random.uniform(0.01, 0.6, d)
    X = np.expm1(skews * X) / skews
    for column in random.choice(d, random.integers(min(d, 5)), replace=False):  # a few rows far up one column
        X[:, column] += (random.random(n) < random.uniform(0.005, 0.06)) * random.exponential(
            random.uniform(2, 6), n
        )
    steps = X.std(axis=0) * np.exp(random.uniform(np.log(0.01), np.log(0.4), d))
    X = np.round(X / steps)[np.r_[np.arange(n), random.integers(n, size=int(n * random.choice([0, 0.15])))]]
    return (X - X.mean(axis=0)) / X.std(axis=0), np.zeros(len(X), int)


def plateau(random: Generator) -> Labelled:
    """Evenly filled bars and slabs, whose curves bend as if there were clusters."""
    n, d = int(log_uniform(random, 60, 3000)), int(log_uniform(random, 1, 12))
    X = cloud(random, pick(random, {"box": 3, "ball": 1, "even": 1}), n, d, random.random())
    return X @ stretch(random, d, log_uniform(random, 1.5, 20)), np.zeros(n, int)


def patch(random: Generator) -> Labelled:
    """Evenly filled squares, discs and triangles, which thinly drawn spirals and stripes resemble."""
    n, d = int(log_uniform(random, 60, 6000)), pick(random, {2: 8, 3: 2, 4: 1})
    X = cloud(random, pick(random, {"box": 5, "ball": 2, "wedge": 1}), n, d, 0)
    return X @ stretch(random, d, pick(random, {1: 3, 2: 2})), np.zeros(n, int)


def continuum(random: Generator) -> Labelled:
    """One population ordered by a hidden rank, such as wealth, and seen through many related columns."""
    n, d = int(log_uniform(random, 60, 1500)), int(log_uniform(random, 3, 70))
    rank = random.beta(*random.uniform(1, 4, 2), (n, 1))
    turns = np.sort(random.uniform(0, 1, d))
    X = (
        np.tanh((rank - turns) * random.uniform(0.5, 4))
        if random.random() < 0.6
        else np.exp(rank * (1 + 2 * turns))
    )
    X = (X - X.mean(axis=0)) / X.std()
    own = cloud(random, pick(random, {"normal": 2, "heavy": 1}), n, d, random.random()).cumsum(axis=1)
    return X + own / own.std() * random.uniform(0.15, 0.7), np.zeros(n, int)


def embeddings(random: Generator) -> Labelled:
    """Unit-length rows with a slowly falling spectrum. Each topic also varies in a few ways of its own."""
    k = pick(random, {1: 1, int(log_uniform(random, 2, 30)): 5})
    d = int(log_uniform(random, 24, 400))
    sizes = np.clip(group_sizes(random, k, CLUTTERED), 15 + 100 // k, 200_000 // (d * k) + 15)
    spectrum = np.arange(1, d + 1) ** -random.uniform(0.1, 0.6)
    apart, own, ways = log_uniform(random, 0.4, 1.5), random.uniform(0, 0.7), int(random.integers(2, 12))
    groups = [
        apart * random.normal(size=d)
        + own
        * cloud(random, pick(random, CLOUDS), n, ways, random.random())
        @ random.normal(size=(ways, d))
        / ways**0.5
        + random.normal(size=(n, d)) * np.exp(random.normal(0, 0.15, (n, 1)))
        for n in sizes
    ]
    X = (np.vstack(groups) + random.normal(size=d) * random.uniform(0, 1.5)) * spectrum
    return X / np.linalg.norm(X, axis=1, keepdims=True), np.repeat(np.arange(k), sizes)


def documents(random: Generator) -> tuple[sparse.csr_array, np.ndarray]:
    """Sparse, unit-length word counts. Each row keeps to its topic more or less, so topics are rays."""
    k = pick(random, {1: 1, int(log_uniform(random, 2, 28)): 5})
    n, n_words = int(log_uniform(random, 40 * k + 200, 9000)), int(log_uniform(random, 300, 12_000))
    labels = np.r_[
        np.arange(k).repeat(10),
        random.choice(k, n, p=random.dirichlet(np.full(k, log_uniform(random, 3, 30)))),
    ]
    lengths = 3 + (
        log_uniform(random, 20, 90) * random.lognormal(0, random.uniform(0, 0.6), len(labels))
    ).astype(int)
    loyalty = random.beta(
        *log_uniform(random, 4, 40) * (np.array([0, 1]) + random.uniform(0.2, 0.7) * np.array([1, -1])),
        len(labels),
    )
    rows = np.arange(len(labels)).repeat(lengths)
    odds = (np.arange(n_words) + log_uniform(random, 1, 10)) ** -random.uniform(0.9, 1.4)
    ranks = random.choice(n_words, len(rows), p=odds / odds.sum())
    lexicons = np.array([random.permutation(n_words) for _ in range(k)])
    words = np.where(random.random(len(rows)) < loyalty[rows], lexicons[labels[rows], ranks], ranks)
    counts = sparse.csr_array((np.ones(len(rows)), (rows.astype(np.int32), words.astype(np.int32))))
    return TfidfTransformer(
        use_idf=bool(random.random() < 0.8), sublinear_tf=bool(random.random() < 0.4)
    ).fit_transform(counts), labels
