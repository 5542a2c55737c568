"""Simulated answers to questions, with latent classes and without. Each family takes a random generator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

_LEAST_ACCURACY = 0.7  # of the true model's labels; below it the classes blend, and no count is right


class Survey(NamedTuple):
    codes: np.ndarray  # rows x questions; -1 is a gap
    classes: np.ndarray

    @property
    def k(self) -> int:
        return len(np.unique(self.classes))


def latent_classes(random: Generator, most: int = 10, trait: float = 0.0) -> Survey:
    """Classes of unequal size. `trait` is the slope of a smooth trait that moves the answers within each."""
    while True:
        n, sizes = _shape(random)
        k = int(random.integers(2, most + 1))
        shares = 0.85 * random.dirichlet(np.full(k, random.choice([3, 30]))) + 0.15 / k
        classes, traits = random.choice(k, n, p=shares), trait * random.normal(size=(n, 1))
        if random.random() < 0.5:  # each class has a favourite answer
            loyalty = random.uniform(0.45, 0.85)
            profiles = [
                loyalty * np.eye(size)[random.integers(size, size=k)] + (1 - loyalty) / size for size in sizes
            ]
        else:
            evenness = random.uniform(0.3, 1)
            profiles = [0.94 * random.dirichlet(np.full(size, evenness), k) + 0.06 / size for size in sizes]
        logs = [np.log(profile) for profile in profiles]
        columns = [_draw(random, log[classes] + traits * random.normal(size=log.shape[1])) for log in logs]
        scores = np.log(shares) + sum(log.T[column] for log, column in zip(logs, columns, strict=True))
        if np.mean(scores.argmax(axis=1) == classes) >= _LEAST_ACCURACY:
            return Survey(_with_gaps(random, columns), classes)


def smooth_traits(random: Generator, n_traits: int, skewed: bool = False) -> Survey:
    """Ordered or nominal answers that follow correlated traits. With no traits, they are unrelated."""
    n, sizes = _shape(random)
    sizes = np.resize(sizes, max(len(sizes), 4 * n_traits * (n_traits > 2)))
    shared = random.uniform(0, 0.5)
    traits = (1 - shared) ** 0.5 * random.normal(size=(n, n_traits)) + shared**0.5 * random.normal(
        size=(n, 1)
    )
    if skewed:
        traits = np.exp(0.45 * traits)
        traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)
    loadings = random.normal(size=(len(sizes), n_traits))
    if n_traits and random.random() < 0.6:  # each question measures one trait
        loadings = np.eye(n_traits)[np.arange(len(sizes)) % n_traits]
    slopes = random.uniform(0.8, 2.5) * random.uniform(0.7, 1.3, len(sizes))
    leanings = slopes * (traits @ loadings.T) / np.maximum(np.linalg.norm(loadings, axis=1), 1e-9)
    if random.random() < 0.35:
        columns = [
            _draw(random, 0.7 * (np.outer(leaning, random.normal(size=size)) + random.normal(size=size)))
            for leaning, size in zip(leanings.T, sizes, strict=True)
        ]
    else:
        difficulties = random.normal(random.choice([0, 0, 1]), random.uniform(0.3, 1.2), len(sizes))
        responses = leanings - slopes * difficulties + random.logistic(size=leanings.shape)
        columns = [
            np.digitize(response, 1.5 * (np.arange(1, size) - size / 2))
            for response, size in zip(responses.T, sizes, strict=True)
        ]
    return Survey(_with_gaps(random, columns), np.zeros(n, int))


def with_restatements(random: Generator, survey: Survey) -> Survey:
    """Add one to three idle questions, each with a coarser or equal copy that may hold mistakes."""
    n, columns = len(survey.codes), [survey.codes]
    for _ in range(random.integers(1, 4)):
        size = random.integers(2, 6)
        fine = random.integers(size * random.choice([1, 3]), size=n)
        mistaken = random.random(n) < random.choice([0, 0, 0.03, 0.3])
        columns += [fine, np.where(mistaken, random.integers(size, size=n), fine % size)]
    return Survey(np.column_stack(columns), survey.classes)


FAMILIES: dict[str, Callable[[Generator], Survey]] = {
    "latent classes": latent_classes,
    "classes beside restated columns": lambda random: with_restatements(random, latent_classes(random, 5)),
    "classes with a weak trait within": lambda random: latent_classes(random, 5, trait=0.4),
    "classes with a strong trait within": lambda random: latent_classes(random, 5, trait=0.8),
    "unrelated columns": lambda random: smooth_traits(random, 0),
    "restated columns": lambda random: with_restatements(random, smooth_traits(random, 0)),
    "one trait": lambda random: smooth_traits(random, 1),
    "two traits": lambda random: smooth_traits(random, 2),
    "three to five traits": lambda random: smooth_traits(random, int(random.integers(3, 6))),
    "one or two skewed traits": lambda random: smooth_traits(random, int(random.integers(1, 3)), True),
}


def _shape(random: Generator) -> tuple[int, np.ndarray]:
    """The number of rows, and the levels of each question."""
    questions = random.choice([5, 6, 8, 10, 12, 16, 20, 30, 40])
    sizes = [
        np.full(questions, 2),
        np.full(questions, random.integers(3, 6)),
        random.integers(2, 7, questions),
    ]
    return int(random.choice([300, 600, 1000, 2000, 4000])), sizes[random.integers(3)]


def _draw(random: Generator, logits: np.ndarray) -> np.ndarray:
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def _with_gaps(random: Generator, columns: list[np.ndarray]) -> np.ndarray:
    codes = np.column_stack(columns)
    return np.where(random.random(codes.shape) < random.choice([0, 0, 0.05, 0.15]), -1, codes)
