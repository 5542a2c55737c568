"""The evidence on rows of numbers: from every geometry, or from k-means where that is plainly right."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.geometry.round import Round
from whichk.geometry.table import fit_variants
from whichk.kmeans.fits import Sweep
from whichk.select.context import RANGES, Context, ranges
from whichk.select.counts import Counts, hidden_count, score_counts, widened
from whichk.select.criteria.fits import LOOK_AHEAD
from whichk.select.evidence import Candidate, Evidence
from whichk.select.explain import MeasureReasons
from whichk.select.inputs import partition_inputs
from whichk.select.network import Networks, shipped
from whichk.select.propose import ROUND, propose
from whichk.select.score import Ranking

MOST_SEGMENTS = 10
_SURE = 0.97
_THIN = 0.25  # of the peak density: at a border thinner than this, few rows could be labelled otherwise
_HEAP = 0.1  # of the weight
_LEAST_SAMPLE = 30  # distinct rows, for geometries to be told apart
_MANY = 27  # clusters, from which there may be more than any geometry but round can count
_FLAT = 3  # columns
_OTHER_SHAPES = 0.4  # their probability from which k-means labels deserve a warning
_SOLID = 0.1  # clusters, which are expected to be parts of others
_ALIKE = 0.9  # the adjusted Rand index from which a partition has the borders of k-means


def explore(fit: Callable[[int], Sweep], geometry: str, k_max: int | None = None) -> tuple[Sweep, Evidence]:
    """Sweep with `fit(top)`, and widen the range for as long as the evidence points further.

    `k_max` saves work where the answer is plain, and can let the range grow. It never tips a close call.
    """
    networks, first = shipped(), fit(min(k_max or RANGES[0], RANGES[0]))
    tops = ranges(first.n_rows, first.n_features)
    if len(first.fits) < tops[0]:
        context = Context(first)
        if geometry in ("auto", ROUND) and len(first.fits) > 1 and not context.is_a_few_points:
            counts = score_counts(context, networks)
            if is_plainly_round(context, counts):
                return first, _of_k_means(context, counts, geometry)
        first = fit(tops[0])
    if k_max is not None and len(tops) > 2:
        tops = [*tops[:2], *(top for top in tops[2:] if top < k_max), k_max]
    context = Context(first.cut(tops[0]))
    evidence = weigh(context, geometry, tops, networks)
    return context.sweep, evidence


def weigh(context: Context, geometry: str, tops: list[int], networks: Networks) -> Evidence:
    """The sweep may be widened to each of `tops`. Past the second, only many round clusters are sought."""
    if context.is_a_few_points or len(context.sweep.fits) == 1:
        return _in_asked_geometry(_of_points(context), context, geometry)
    counts = score_counts(context, networks)
    if is_plainly_round(context, counts) and geometry in ("auto", ROUND):
        return _of_k_means(context, counts, geometry)
    if tops:
        counts = replace(counts, hidden=hidden_count(context, networks))
    counts = widened(context, counts, tops[:2], networks)
    if geometry == ROUND:
        return _of_k_means(context, widened(context, counts, tops[2:], networks), geometry)
    if not can_compete(context) or (geometry == "auto" and is_plainly_round(context, counts)):
        return _in_asked_geometry(_of_k_means(context, counts, geometry), context, geometry)
    evidence = _of_all_geometries(context, counts, geometry, networks)
    if geometry == "auto" and max(evidence.k, counts.hidden) >= _MANY:
        counts = widened(context, counts, tops[2:], networks)
        if _is_crowded(context, counts):
            return _of_k_means(context, counts, geometry)
    return evidence


def can_compete(context: Context) -> bool:
    """In one column every geometry cuts intervals."""
    return context.sweep.n_features > 1 and len(context.placed) >= _LEAST_SAMPLE


def is_plainly_round(context: Context, counts: Counts) -> bool:
    """Whether k-means is so surely right, and its borders so empty, that no geometry could do better.

    Nor could one where a cluster is a heap of copies, which is a single row of their sample.
    """
    weights, k = context.clean.weights, int(counts.blobs.argmax()) + 1
    if not 1 < k <= len(counts.blobs) - LOOK_AHEAD or (border := counts.links.weakest[k - 1]) < 0:
        return False
    if weights.max() > _HEAP * weights.sum():
        return bool(counts.blobs[k - 1] > 0.5)
    return bool(counts.blobs[k - 1] >= _SURE and counts.criteria.valleys[border] < _THIN)


def _is_crowded(context: Context, counts: Counts) -> bool:
    """k-means can divide subtopics without end, so except in few columns the evidence must name a count."""
    many = np.r_[counts.blobs[RANGES[1] - LOOK_AHEAD :], 0]
    if context.sweep.n_features <= _FLAT:
        return bool(many.sum() + counts.beyond > 0.5)
    return bool(np.convolve(many, np.ones(3)).max() > 0.5)


def _of_points(context: Context) -> Evidence:
    """Each distinct row is a cluster."""
    sweep, points = context.sweep, context.clean.n_distinct
    probabilities = (sweep.ks == points).astype(float)
    candidates = [Candidate(ROUND, k, k) for k in range(2, min(points, len(sweep.fits)) + 1)]
    reasons = MeasureReasons(sweep, None, points)
    return Evidence(
        {ROUND: Round(sweep)}, candidates, probabilities, float(points > 1), reasons, 1 - probabilities.sum()
    )


def _of_k_means(context: Context, counts: Counts, geometry: str) -> Evidence:
    sweep, probabilities = context.sweep, counts.blobs + counts.shapes
    other_shapes = geometry == ROUND and counts.shapes.sum() > max(_OTHER_SHAPES, counts.blobs[0])
    candidates = [
        _round_candidate(sweep, counts, k) for k, fit in sweep.fits.items() if k > 1 and fit.sizes[-1]
    ]
    reasons = MeasureReasons(sweep, counts, context.clean.n_distinct)
    geometries, promise = {ROUND: Round(sweep)}, 1 - probabilities[0]
    return Evidence(geometries, candidates, probabilities, promise, reasons, counts.beyond, other_shapes)


def _round_candidate(sweep: Sweep, counts: Counts, k: int) -> Candidate:
    """It is the more convenient, the farther it lies below the line between the ends of the curve's start."""
    end, criteria = min(MOST_SEGMENTS, len(sweep.fits)), counts.criteria
    slope, own = (sweep.inertia[0] - sweep.inertia[end - 1]) / (end - 1), criteria.border_ks == k
    return Candidate(
        ROUND,
        k,
        counts.blobs[k - 1] + counts.shapes[k - 1],
        -sweep.inertia[k - 1] - slope * k,
        criteria.smallest[k - 1],
        counts.links.surplus[k - 1] < _SOLID,
        criteria.separations[own].min(initial=np.inf),
    )


def _in_asked_geometry(evidence: Evidence, context: Context, geometry: str) -> Evidence:
    """Where only k-means can count, the count is fitted in the plainest variant of what was asked for."""
    if geometry in ("auto", ROUND) or len(context.placed) < 2:
        return evidence
    name, fitted = next(each for each in fit_variants(context.graphs).items() if each[1].name == geometry)
    candidates = [replace(each, variant=name) for each in evidence.candidates]
    return replace(evidence, geometries={name: fitted}, candidates=candidates)


@one_blas_thread()
def _of_all_geometries(context: Context, counts: Counts, geometry: str, networks: Networks) -> Evidence:
    """Every partition is measured, as a yardstick for the others, but only those asked for enter."""
    sweep, partitions = context.sweep, propose(context)
    entered, ks = (partitions.kinds == geometry) | (geometry == "auto"), partitions.ks
    if not entered.any():
        return _in_asked_geometry(_of_k_means(context, counts, geometry), context, geometry)
    agreement, inputs = partitions.agreement, partition_inputs(context, counts, partitions)
    ranking = Ranking.of(ks, agreement, inputs, networks["partitions"], entered)
    rounds = {int(ks[at]): at for at in np.flatnonzero(partitions.variants == ROUND)}
    of_k_means = {k: _round_candidate(sweep, counts, k) for k in rounds}

    def candidate(at: int) -> Candidate:
        variant, k, labels = str(partitions.variants[at]), int(ks[at]), partitions.labels[at]
        known = of_k_means[k] if k in rounds and agreement[at, rounds[k]] >= _ALIKE else Candidate(variant, k)
        return Candidate(
            variant,
            k,
            ranking.merit[at],
            of_k_means[k].convenience if k in rounds else -np.inf,
            np.bincount(labels, minlength=k).min() / len(labels),
            known.solid,
            known.separation,
            labels,
        )

    reasons = MeasureReasons(sweep, counts, context.clean.n_distinct, asked=geometry != "auto")
    candidates = list(map(candidate, np.flatnonzero(entered).tolist()))
    return Evidence(partitions.geometries, candidates, *ranking.calibrated(networks["calibration"]), reasons)
