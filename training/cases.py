"""From a seed to a training case: simulate, sweep, settle the right answer, and take the measurements."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import whichk
from training.families import flawed_figure
from training.parts import pick
from training.streams import STREAMS
from whichk.geometry.graph import nearest_rows
from whichk.kmeans.sampling import draw
from whichk.prepare.strays import find_strays
from whichk.rules.auto.examine import SAMPLE_ROWS, Examined, Examiner
from whichk.rules.auto.peaks import agreement
from whichk.rules.auto.ranges import k_maxes
from whichk.rules.auto.sample import CleanSample

RECOVERED = 0.7  # k-means "recovers" the groups when its adjusted Rand index at the true k reaches this
MISSED = 0.55


@dataclass(frozen=True)
class Case:
    k: int
    other_shapes: bool
    k_maxes: list[int]
    fits: list[Examined]
    same_group: np.ndarray  # per border of every fit, whether it cuts through one true group
    data_facts: dict[str, float]
    peak_counts: np.ndarray


def needs_other_shapes(X: Any, labels: np.ndarray, sweep: whichk.Sweep, is_figure: bool) -> bool | None:
    """Whether k-means fails on the true groups, or None if they blend so that there is no right answer."""
    k, members = int(labels.max()) + 1, labels >= 0
    if k == 1:
        return is_figure
    if k not in sweep.fits:
        return None
    score = agreement(labels[None, members], sweep.labels(k)[members])[0]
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


def simulate(seed: tuple[int, int]) -> tuple[Any, np.ndarray, bool]:
    """Rows, their groups (-1 for noise), and whether they were drawn as a figure."""
    random = np.random.default_rng(seed)
    family = pick(random, STREAMS[seed[0]].families)
    return *family(random), family is flawed_figure


def make_case(seed: tuple[int, int]) -> Case | None:
    X, labels, is_figure = simulate(seed)
    k = int(labels.max()) + 1
    if isinstance(X, np.ndarray):
        strays = find_strays(X)
        X, labels = np.delete(X, strays, axis=0), np.delete(labels, strays)
    widenings = k_maxes(*X.shape)
    # Some small answers also see the second range, as they do when the first leaves doubt.
    least = max(STREAMS[seed[0]].least_range, 45 if seed[1] % 12 == 0 else 0)
    top = min(
        next((k_max for k_max in widenings if k_max >= max(k + 4, least)), widenings[-1]),
        max(45, k + 12, least),
    )
    sweep = whichk.sweep(X, top, random_state=seed[1], n_jobs=1)
    other_shapes = needs_other_shapes(X, labels, sweep, is_figure)
    sample = sweep.sample(SAMPLE_ROWS)
    clean = CleanSample.of(sample, SAMPLE_ROWS, np.random.default_rng(seed))
    if other_shapes is None or clean.n_distinct < 4:
        return None
    examiner = Examiner(sweep, clean)
    fits = examiner.examine(sweep, sample, [])
    true_labels = labels[draw(sweep.rows, SAMPLE_ROWS, sweep.run).index][clean.source]
    same = np.concatenate([_same_group(fit, true_labels) for fit in fits])
    tried = sorted({top, *(k_max for k_max in widenings if k_max < top)})
    return Case(k, other_shapes, tried, list(map(_slim, fits)), same, examiner.facts, examiner.peaks.counts)


def _same_group(fit: Examined, true_labels: np.ndarray) -> np.ndarray:
    """A border is false when both sides are mostly one group, or when either is mostly noise."""
    width = true_labels.max() + 2
    table = np.bincount(fit.labels * width + true_labels + 1, minlength=len(fit.partition.sizes) * width)
    first, second = table.reshape(-1, width).argmax(axis=1)[fit.partition.sides].T
    return (first == second) | (first == 0) | (second == 0)


def _slim(fit: Examined) -> Examined:
    """Only what training reads, so that tens of thousands of cases fit in memory."""
    unread = {name: None for name in vars(fit.partition) if name not in ("sizes", "sides")}
    return replace(
        fit, labels=None, partition=replace(fit.partition, **unread), borders=fit.borders.astype(np.float16)
    )
