"""From a seed to a training case: simulate, sweep, settle the right answer, and take the measurements."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import whichk
from training.false_gaps import shallow_valleys
from training.families import flawed_figure
from training.parts import pick
from training.streams import STREAMS
from whichk.geometry.neighbours import nearest_rows
from whichk.prepare.strays import find_strays
from whichk.select.context import Context, ranges
from whichk.select.criteria.agreement import adjusted_rand
from whichk.select.criteria.fits import FitCriteria, sample_labels
from whichk.select.criteria.partition import Measurer

RECOVERED = 0.7  # k-means "recovers" the groups when its adjusted Rand index at the true k reaches this
MISSED = 0.55


@dataclass(frozen=True)
class Case:
    k: int
    other_shapes: bool
    tops: list[int]  # the ranges that the rule would try
    criteria: FitCriteria
    is_false: np.ndarray  # for each border of every fit, whether it cuts through one true group


def needs_other_shapes(X: Any, labels: np.ndarray, sweep: whichk.Sweep, family: Callable) -> bool | None:
    """Whether k-means fails on the true groups, or None if they blend so that there is no right answer."""
    k, members = int(labels.max()) + 1, labels >= 0
    is_figure = family is flawed_figure
    if k == 1 or family is shallow_valleys:  # whose rows overlap, though their valley is certain
        return is_figure
    if k not in sweep.fits:
        return None
    score = adjusted_rand(labels[None, members], sweep.labels(k)[None, members])[0, 0]
    if score >= RECOVERED:
        return False
    if (is_figure and score < 0.65) or (
        score < MISSED and X.shape[1] <= 4 and _apart(X[members], labels[members])
    ):
        return True
    return None


def _apart(X: np.ndarray, labels: np.ndarray) -> bool:
    """Whether nearly every row's neighbours are of its own group."""
    step = len(X) // 1500 + 1
    X, labels = X[::step], labels[::step]
    return len(X) > 100 and np.mean(labels[nearest_rows(X, 6)[0]] == labels[:, None]) > 0.99


def simulate(seed: tuple[int, int]) -> tuple[Any, np.ndarray, Callable]:
    """Rows, their groups (-1 for noise), and their family."""
    random = np.random.default_rng(seed)
    family = pick(random, STREAMS[seed[0]].families)
    return *family(random), family


def without_strays(X: Any, labels: np.ndarray) -> tuple[Any, np.ndarray]:
    if not isinstance(X, np.ndarray):
        return X, labels
    strays = find_strays(X)
    return np.delete(X, strays, axis=0), np.delete(labels, strays)


def make_case(seed: tuple[int, int]) -> Case | None:
    """None where there is no right answer, or nothing to measure."""
    X, labels, family = simulate(seed)
    k = int(labels.max()) + 1
    if not X.shape[1]:
        return None
    X, labels = without_strays(X, labels)
    tops = ranges(*X.shape)
    # Some small answers also see the second range, as they do when the first leaves doubt.
    least = max(STREAMS[seed[0]].least_range, 45 if seed[1] % 12 == 0 else 0)
    top = min(next((each for each in tops if each >= max(k + 4, least)), tops[-1]), max(45, k + 12, least))
    sweep = whichk.sweep(X, top, random_state=seed[1], n_jobs=1)
    other_shapes = needs_other_shapes(X, labels, sweep, family)
    if other_shapes is None or (context := Context(sweep)).is_a_few_points:
        return None
    criteria = context.measure_fits()
    first, second = _commonest_groups(context, labels)[criteria.sides].T
    # A border is false when both sides are mostly one group, or when either is mostly noise.
    is_false = (first == second) | (first < 0) | (second < 0)
    slim = replace(
        criteria,
        borders=criteria.borders._replace(rows=criteria.borders.rows.astype(np.float16)),
        sides=criteria.sides.astype(np.int32),
        border_ks=criteria.border_ks.astype(np.int16),
        separations=criteria.separations.astype(np.float32),
        valleys=np.empty(0),
    )
    return Case(k, other_shapes, sorted({top, *(each for each in tops if each < top)}), slim, is_false)


def _commonest_groups(context: Context, truth: np.ndarray) -> np.ndarray:
    """The true group of most rows in each cluster, through all the fits."""
    sweep, clean = context.sweep, context.clean
    truth = truth[context.sample.index][clean.source] + 1
    measurer, width, groups = Measurer(clean), truth.max() + 1, []
    for k in sweep.fits:
        labels = sample_labels(context.sample, clean, measurer, k)
        table = np.bincount(labels * width + truth, minlength=(labels.max() + 1) * width)
        groups.append(table.reshape(-1, width).argmax(axis=1) - 1)
    return np.concatenate(groups)
