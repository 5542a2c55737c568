"""Simulations of what real data is like: classes that are stretched, skewed, nested and touching."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, sparse
from sklearn.feature_extraction.text import TfidfTransformer

from training.figures import figure
from training.parts import Labelled, cloud, directions, log_uniform, pick, rotation, stretch, within


def _classes(random: Generator, k: int, n: int, imbalance: float) -> np.ndarray:
    shares = np.exp(random.normal(0, imbalance, k))
    return np.repeat(np.arange(k), np.maximum(n * shares / shares.sum(), 8).astype(int))


def _related(random: Generator, k: int, d: int, kinship: float) -> np.ndarray:
    """Centres that come in families, so that some are much nearer each other than the rest."""
    families = int(random.integers(1, k // 2 + 2))
    own = random.normal(size=(k, d)) * np.exp(random.normal(0, 0.25, (k, 1)))
    return own + kinship * random.normal(size=(families, d))[random.integers(families, size=k)]


def _subclasses(random: Generator, labels: np.ndarray, most: int, d: int) -> np.ndarray:
    """For each row, the offset of its subclass, of length about 1. A few subclasses hold most rows."""
    offsets = np.zeros((len(labels), d))
    for label in range(labels.max() + 1):
        count, members = int(random.integers(1, most + 1)), labels == label
        shares = random.dirichlet(np.full(count, random.uniform(0.7, 3)))
        places = random.normal(size=(count, d)) / np.sqrt(d)
        offsets[members] = (places - shares @ places)[random.choice(count, members.sum(), p=shares)]
    return offsets


def _originals(random: Generator, labels: np.ndarray) -> np.ndarray:
    """For each row, the one of its class that it rewords: often itself, and for some many others."""
    originals, novelty = np.arange(len(labels)), log_uniform(random, 0.12, 0.9)
    for label in range(labels.max() + 1):
        members = np.flatnonzero(labels == label)
        count = int(novelty * len(members)) + 1
        originals[members[count:]] = random.choice(
            members[:count], len(members[count:]), p=random.dirichlet(np.ones(count))
        )
    return originals


def measurements(random: Generator, k: int | None = None, gaps: tuple[float, float] = (2.8, 7.5)) -> Labelled:
    """A standardised table of related measures, such as those of animals, patients or products."""
    k = k or int(within(random, {(2, 3): 34, (3, 4): 25, (4, 8): 27, (8, 16): 14}))
    d = int(within(random, {(3, 8): 4, (8, 20): 4, (20, 64): 2}))
    n = int(min(log_uniform(random, 35, 450) * max(k, 2), 2500))
    labels = _classes(random, k, n, pick(random, {0: 2, 0.4: 4, 0.9: 3}))
    n, rank = len(labels), int(random.integers(2, min(d, 10) + 1))

    shape = pick(random, {"normal": 5, "heavy": 2, "skewed": 3, "radial": 1, "box": 1})
    severity, unlike = 0.6 * random.random(), random.uniform(0, 0.7)
    scales = np.exp(random.normal(0, pick(random, {0.1: 2, 0.3: 3, 0.5: 1}), k))
    X = np.zeros((n, d))
    for label, size in enumerate(np.bincount(labels)):
        own = np.eye(d) + unlike * random.normal(size=(d, d)) / np.sqrt(d)
        rows = cloud(random, shape, size, d, severity)
        rows[:, 1] += random.normal(0, 0.3) * (rows[:, 0].clip(-3, 3) ** 2 - 1)  # curved
        X[labels == label] = rows @ own * scales[label] / np.sqrt(1 + unlike**2)
    if k > 1:
        centers = np.zeros((k, d))
        leaning = np.arange(1, rank + 1) ** -random.uniform(0, 1)
        centers[:, :rank] = _related(random, k, rank, pick(random, {0: 2, 1: 2, 2: 1})) * leaning
        apart = np.linalg.norm(centers[:, None] - centers, axis=2) / ((scales[:, None] + scales) / 2)
        nearest = np.sort(apart, axis=1)[:, 1]
        typical = np.sqrt(nearest.min() * np.median(nearest))
        X += centers[labels] * log_uniform(random, *gaps) / typical
        if random.random() < 0.45:
            X[:, :rank] += _subclasses(random, labels, 4, rank) * random.uniform(1, 3) * scales[labels, None]
    if random.random() < 0.2:  # a second cause, such as sex, shifts half of every class the same way
        X += (
            directions(random, 1, d)
            * (random.integers(2, size=(n, 1)) - 0.5)
            * random.uniform(1, 3 if k > 1 else 2)
        )

    spectrum = np.arange(1, d + 1) ** -random.uniform(0.1, 1.0)
    mixing = spectrum[np.argsort(np.arange(d) + random.normal(0, random.uniform(0, 4), d)), None] * rotation(
        random, d
    )
    if random.random() < 0.5:  # size, which all columns share
        mixing[0] += random.uniform(0.3, 1.5) * random.uniform(0.4, 1.2, d) / np.sqrt(d) * 1.5
    return _as_recorded(random, X @ mixing), labels


def _as_recorded(random: Generator, X: np.ndarray) -> np.ndarray:
    """With skewed margins, totals, ratings, slips of the pen and rounding, and then standardised."""
    n, d = X.shape
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if random.random() < 0.55:
        skews = random.uniform(0.01, random.uniform(0.1, 0.7), d)
        X = np.expm1(skews * X.clip(-5, 5)) / skews
    if d > 3 and random.random() < 0.15:  # which makes the cloud a thin sheet, and perhaps a curved one
        X[:, -1] = X[:, :2].sum(axis=1) + np.exp(X[:, 2].clip(-4, 4) * random.uniform(0, 0.7))
        X[:, -1] = (X[:, -1] - X[:, -1].mean()) / X[:, -1].std() + random.normal(0, random.uniform(0, 0.1), n)
    if random.random() < 0.15:
        levels = pick(random, {4: 1, 5: 1, 10: 1})
        X = np.round((X - random.uniform(-2, 0, d)) * levels / random.uniform(2.5, 4.5)).clip(0, levels - 1)
    elif random.random() < 0.4:
        X = X + (random.random((n, d)) < random.uniform(0, 0.03) / d) * random.normal(2, 5, (n, d))
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def bodies(random: Generator) -> Labelled:
    """Lengths that all grow with size, while the classes differ a little in their proportions."""
    k, d = pick(random, {1: 2, 2: 4, 3: 2, 4: 2}), int(log_uniform(random, 3, 16))
    labels = _classes(random, k, int(log_uniform(random, 40, 300) * k), random.uniform(0, 0.5))
    size = cloud(random, pick(random, {"normal": 3, "skewed": 1, "box": 1}), len(labels), 1, 0.3)
    size += random.normal(0, random.uniform(0, 1.2), (k, 1))[labels]
    centers = _related(random, k, d, random.uniform(0, 1))
    centers = (centers - centers.mean(axis=0)) / (
        np.linalg.norm(centers - centers[0], axis=1)[1:].min() if k > 1 else 1
    )
    X = centers[labels] * random.uniform(3.2, 7) + random.normal(size=(len(labels), d))
    X *= np.exp(random.uniform(0, 0.25) * size) * log_uniform(random, 0.05, 0.4) * random.uniform(0.5, 1.5, d)
    return _as_recorded(random, size + X), labels


def fan(random: Generator) -> Labelled:
    """One group whose spread grows along it, as that of a part does with the whole."""
    n, d = int(log_uniform(random, 100, 3000)), pick(random, {2: 6, 3: 2, 4: 1})
    whole = random.beta(*random.uniform(1, 2.5, 2) ** random.integers(2), (n, 1)) + random.choice([0, 0, 0.2])
    parts = random.beta(*random.uniform(1, 4, 2) ** random.integers(2), (n, d - 1)) - random.choice([0, 0.5])
    X = np.hstack([whole, whole ** random.choice([0.5, 1, 1, 2]) * parts])
    return X / X.std(axis=0) * np.exp(random.normal(0, 0.3, d)), np.zeros(n, int)


def one_population(random: Generator) -> Labelled:
    return measurements(random, 1)


def blended(random: Generator) -> Labelled:
    """Classes that differ, as the ill do from the well, but overlap so much that few valleys part them."""
    return measurements(random, pick(random, {2: 5, 3: 3, 4: 1, 6: 1}), (1.6, 3.4))


def traits(random: Generator) -> Labelled:
    """Scores or ratings that follow a few smooth traits."""
    n, d = int(log_uniform(random, 60, 2500)), int(log_uniform(random, 3, 60))
    hidden = random.normal(size=(n, int(random.integers(1, 6))))
    X = hidden @ random.normal(size=(hidden.shape[1], d)) + log_uniform(random, 0.2, 2) * random.normal(
        size=(n, d)
    )
    X /= X.std(axis=0)
    if random.random() < 0.3:
        X = (X * random.uniform(1, 1.6) + random.normal(3, 0.6, d)).round().clip(1, 5)
    return (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9), np.zeros(n, int)


def topics(random: Generator) -> Labelled:
    """Embeddings of unit length. Topics come in families, and hold subtopics and near copies."""
    k, d = int(log_uniform(random, 2, 50)), int(log_uniform(random, 80, 256))
    n = int(np.clip(log_uniform(random, 40, 300) * k, 300, 2400))
    labels = _classes(random, k, n, pick(random, {0: 3, 0.4: 2, 0.9: 2}))
    n, ways = len(labels), int(random.integers(3, 14))
    centers = _related(random, k, d, random.uniform(0, 1.1)) / np.sqrt(d) * log_uniform(random, 0.4, 1.2)
    X, blend = centers[labels], random.beta(random.uniform(0.15, 0.7), 4, (n, 1))
    neighbours = np.argsort(np.linalg.norm(centers[:, None] - centers, axis=2), axis=1)
    X = X + blend * (centers[neighbours[labels, random.geometric(0.4, n).clip(max=k - 1)]] - X)
    X += _subclasses(random, labels, int(log_uniform(random, 3, 30)), d) * random.uniform(0.25, 0.9)
    X += _subclasses(random, labels, 3, d) * random.uniform(0, 0.5)
    own = random.uniform(0.2, 0.6)
    for label, size in enumerate(np.bincount(labels)):
        X[labels == label] += own * random.normal(size=(size, ways)) @ directions(random, ways, d) / ways**0.5
    X += _subclasses(random, np.zeros(n, int), 20, d) * random.uniform(0, 0.4)  # wording, whatever the topic
    noise = (
        random.normal(size=(n, d))
        / np.sqrt(d)
        * random.uniform(0.3, 0.9)
        * np.exp(random.normal(0, 0.3, (n, 1)))
    )
    X, originals = X + noise, _originals(random, labels)
    X += random.beta(random.uniform(0.5, 3), 2, (n, 1)) * (X[originals] - X)
    if random.random() < 0.25:
        off_topic = random.random(n) < random.uniform(0, 0.12)
        X[off_topic], labels = directions(random, off_topic.sum(), d), np.where(off_topic, -1, labels)
    X = (X + directions(random, 1, d) * random.uniform(0, 1)) * np.arange(3, d + 3) ** -random.uniform(
        0.2, 0.5
    )
    return X / np.linalg.norm(X, axis=1, keepdims=True), labels


def short_texts(random: Generator) -> tuple[sparse.csr_array, np.ndarray]:
    """TF-IDF rows of a few words each, drawn from common words, a topic's and a subtopic's."""
    k, n_words = int(log_uniform(random, 2, 20)), int(log_uniform(random, 600, 4000))
    labels = _classes(
        random, k, int(np.clip(log_uniform(random, 80, 400) * k, 500, 2200)), random.uniform(0, 0.5)
    )
    parts = int(log_uniform(random, 2, 14))
    subtopics = labels * parts + random.choice(parts, len(labels), p=random.dirichlet(np.ones(parts)))
    rows = np.arange(len(labels)).repeat(3 + random.poisson(log_uniform(random, 4, 40), len(labels)))
    odds = (np.arange(n_words) + log_uniform(random, 1, 8)) ** -random.uniform(1, 1.4)
    ranks = random.choice(n_words, len(rows), p=odds / odds.sum())
    shares = np.array([random.uniform(0.5, 2.5), 1, random.uniform(0.2, 1)])
    lexicon = np.choose(
        random.choice(3, len(rows), p=shares / shares.sum()), [0, 1 + labels[rows], 1 + k + subtopics[rows]]
    )
    words = np.array([random.permutation(n_words) for _ in range(1 + k + k * parts)])[lexicon, ranks]
    counts = sparse.csr_array((np.ones(len(rows)), (rows.astype(np.int32), words.astype(np.int32))))
    counts = counts + counts[_originals(random, labels)] * pick(random, {0: 1, 1: 2})
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts), labels


def manifolds(random: Generator) -> Labelled:
    """Each class is a curved sheet or loop in many columns, as the images or signals of one thing are."""
    k, d = int(log_uniform(random, 2, 26)), int(log_uniform(random, 16, 160))
    labels = _classes(
        random, k, int(min(log_uniform(random, 50, 300) * k, 2400)), pick(random, {0: 3, 0.4: 1})
    )
    ways, bend, width = (
        int(log_uniform(random, 1, 8)),
        random.uniform(0.5, 1.8),
        log_uniform(random, 0.9, 3.5),
    )
    X = _related(random, k, d, random.uniform(0, 2.5))[labels]
    shared, unlike = random.normal(size=(24, d)), log_uniform(random, 0.3, 3)  # as of pose or lighting
    for label, size in enumerate(np.bincount(labels)):
        hidden = (
            directions(random, size, 2) * 1.5 if ways == 1 else random.normal(size=(size, ways)) / ways**0.5
        )
        waves = np.cos(bend * hidden @ random.normal(size=(hidden.shape[1], 24)) + random.uniform(0, 7, 24))
        own = shared + random.normal(size=(24, d)) * unlike
        X[labels == label] += (
            waves @ own / (12 * (1 + unlike**2)) ** 0.5 * width * np.exp(random.normal(0, 0.3))
        )
    X += _subclasses(random, labels, 3, d) * np.sqrt(d) * random.uniform(0, 0.8)
    X *= np.arange(2, d + 2) ** -random.uniform(0.5, 1.2)
    return X + random.normal(size=X.shape) * X.std() * log_uniform(random, 0.05, 0.6), labels


def cell_types(random: Generator) -> Labelled:
    """Principal scores: a few directions hold related types, of very unequal number, and the rest noise."""
    k, d = int(log_uniform(random, 3, 14)), int(random.integers(20, 51))
    labels = _classes(random, k, int(log_uniform(random, 300, 2200)), random.uniform(0.2, 1))
    rank = int(random.integers(2, min(k, 10) + 2))
    centers = _related(random, k, rank, random.uniform(0.5, 2))
    nearest = np.sort(np.linalg.norm(centers[:, None] - centers, axis=2), axis=1)[:, 1]
    centers *= log_uniform(random, 4, 10) / np.median(nearest)
    depth = np.exp(random.normal(0, random.uniform(0.05, 0.3), (len(labels), 1)))
    X = random.normal(size=(len(labels), d)) * np.exp(random.normal(0, 0.2, k))[labels, None] * depth**-1
    X[:, :rank] += (centers - centers.mean(axis=0))[labels] * depth ** random.uniform(0, 0.7)
    return X + _subclasses(random, labels, 4, d) * random.uniform(0, 3), labels


def noisy_figure(random: Generator) -> Labelled:
    """Rings, stripes and strokes on a background of scattered rows."""
    X, labels = figure(random)
    extra = random.uniform(
        X.min(axis=0), X.max(axis=0), (int(len(X) * random.uniform(0.02, 0.15)), X.shape[1])
    )
    return np.vstack([X, extra]), np.r_[labels, np.full(len(extra), -1)]


def cigars(random: Generator) -> Labelled:
    """Long clusters that lie side by side, or cross."""
    k, d = int(log_uniform(random, 2, 9)), int(log_uniform(random, 2, 12))
    labels = _classes(random, k, int(min(log_uniform(random, 60, 500) * k, 3000)), random.uniform(0, 0.5))
    centers = random.normal(size=(k, d))
    centers *= (
        random.uniform(4, 9) / np.sort(np.linalg.norm(centers[:, None] - centers, axis=2), axis=1)[:, 1].min()
    )
    X, length = random.normal(size=(len(labels), d)), log_uniform(random, 3, 20)
    if random.random() < 0.6:
        return (X + centers[labels]) @ stretch(random, d, length), labels
    axes = directions(random, k, d)[labels]
    return X + axes * random.normal(0, length, (len(X), 1)) + centers[labels] * length**0.5, labels


def floor_plan(random: Generator) -> Labelled:
    """Evenly filled bars, corners and frames, of very unequal size, with corridors between them."""
    side, k = int(random.integers(8, 17)), int(random.integers(2, 9))
    owners = np.full((side + 2, side + 2), -1)
    for _ in range(40):
        label, (top, left) = owners.max() + 1, random.integers(1, side, 2)
        height, width = np.exp(random.uniform(0, np.log(side), 2)).astype(int)
        room = np.zeros(owners.shape, bool)
        if label == 0 and random.random() < 0.4:
            top, left, height, width = 1, 1, side, side
        room[top : min(top + height, side + 1), left : min(left + width, side + 1)] = True
        if min(height, width) > 4:  # hollow, and perhaps open on a side or two
            wall, (lower, right) = int(random.integers(1, 3)), random.integers(2, size=2) * side
            room[top + wall : top + height - wall + lower, left + wall : left + width - wall + right] = False
        if (
            label < k
            and room.sum() > 1
            and not (ndimage.binary_dilation(room, np.ones((3, 3))) & (owners >= 0)).any()
        ):
            owners[room] = label
    cells = np.argwhere(owners >= 0)
    odds = np.exp(random.normal(0, random.choice([0, 0.5]), k))[owners[owners >= 0]]
    cells = cells[random.choice(len(cells), int(log_uniform(random, 300, 4000)), p=odds / odds.sum())]
    X = cells + random.random(cells.shape) + random.normal(0, random.uniform(0, 0.2), cells.shape)
    labels = np.unique(owners[tuple(cells.T)], return_inverse=True)[1]
    return (X @ stretch(random, 2, 1.5), labels) if labels.any() else floor_plan(random)
