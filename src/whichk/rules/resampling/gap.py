"""The gap statistic: log inertia against that of uniform data in the same box."""

from itertools import pairwise

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.choice import Choice, Refusal
from whichk.rules.curves.curve import Floats
from whichk.rules.resampling.refits import RESAMPLED_ROWS, Pool
from whichk.rules.scoring import at_least, unless_perfect
from whichk.words import suggestion

SELECTIONS = {
    "Tibs2001SEmax": "the first that is within one standard error of the next",
    "firstmax": "the first peak",
    "globalmax": "the highest",
    "firstSEmax": "the first that is within one standard error of the first peak",
    "globalSEmax": "the first that is within one standard error of the highest",
}


@unless_perfect
def gap(
    sweep: Sweep,
    *,
    references: int = 100,
    selection: str = "Tibs2001SEmax",
    box: str = "pca",
    sample_size: int = RESAMPLED_ROWS,
) -> Choice:
    if selection not in SELECTIONS:
        raise ValueError(f"gap has no selection {selection!r}. {suggestion(str(selection), SELECTIONS)}")
    if box not in ("pca", "features"):
        raise ValueError(f"gap's box must be 'pca' or 'features', not {box!r}.")
    pool = Pool(sweep, sample_size)
    ks = [k for k in sweep.ks.tolist() if k < len(pool.rows)]
    if len(ks) < 2:
        raise Refusal("needs two or more values of k that are below the number of rows.")
    rows, weights = pool.take(pool.counts)
    corner, edges = _box(rows, weights, box)
    count = min(int(pool.counts.sum()), max(sample_size, len(rows)))

    def reference(_: int, random: np.random.Generator) -> Floats:
        return _log_distortion(
            pool.refit(corner + random.random((count, len(edges))) @ edges, None, ks, random), ks
        )

    expected = pool.repeat("Clustering uniform data", at_least(2, references=references), reference)
    # A sample's inertia falls faster with k than that of all rows, so like is compared with like.
    observed = pool.refit(rows, weights, ks, np.random.default_rng(sweep.run.seed)) if pool.notes else sweep
    gaps = expected.mean(axis=0) - _log_distortion(observed, ks)
    errors = expected.std(axis=0, ddof=1) * np.sqrt(1 + 1 / references)
    i = select(gaps, errors, selection)
    explanation = f"The gap at k = {ks[i]}, {gaps[i]:.3f} ± {errors[i]:.3f}, is {SELECTIONS[selection]}."
    if i + 1 < len(ks):
        explanation += f" At k = {ks[i + 1]} it is {gaps[i + 1]:.3f} ± {errors[i + 1]:.3f}."
    return Choice(ks[i], "clear", dict(zip(ks, gaps.tolist(), strict=True)), pool.notes, explanation)


def select(gaps: Floats, errors: Floats, selection: str) -> int:
    """The position that one of `SELECTIONS` chooses."""
    slack = errors if selection == "Tibs2001SEmax" else np.zeros(len(gaps))
    stops = (i for i, after in pairwise(range(len(gaps))) if gaps[i] >= gaps[after] - slack[after])
    peak = int(gaps.argmax()) if selection.startswith("global") else next(stops, len(gaps) - 1)
    if selection in ("firstSEmax", "globalSEmax"):
        return int((gaps >= gaps[peak] - errors[peak]).argmax())
    return peak


def _box(rows: Floats, weights: Floats, box: str) -> tuple[Floats, Floats]:
    """A corner of the rows' bounding box, and the edges that leave it."""
    mean = np.average(rows, axis=0, weights=weights)
    centred = rows - mean
    if box == "pca":
        axes = np.linalg.svd(centred * np.sqrt(weights)[:, None], full_matrices=False)[2]
    else:
        axes = np.eye(len(mean))
    along = centred @ axes.T
    return mean + along.min(axis=0) @ axes, np.ptp(along, axis=0)[:, None] * axes


def _log_distortion(sweep: Sweep, ks: list[int]) -> Floats:
    inertia = np.interp(ks, sweep.ks, sweep.inertia)
    return np.log(np.maximum(inertia / sweep.total_weight, np.finfo(float).tiny))
