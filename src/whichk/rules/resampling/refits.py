"""Published rules that cluster parts of the data again and compare the results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whichk.geometry.estimator import Estimator
from whichk.kmeans.fits import Sweep
from whichk.kmeans.nearest import nearest
from whichk.rules.choice import Choice, Refusal
from whichk.rules.curves.curve import Floats
from whichk.rules.elbow import curve_rule
from whichk.rules.measures import FALLING, elbow_of
from whichk.rules.scoring import at_least, best, draw, no_answer, unless_perfect, weights_are_counts
from whichk.words import listing

RESAMPLED_ROWS = 10_000
Counts = np.ndarray  # how many times each row of the pool is taken


class Pool:
    """The rows to resample. Whole weights count as repeated rows; other weights travel with their row."""

    def __init__(self, sweep: Sweep, size: int):
        sample, self.notes = draw(sweep, size)
        self.sweep, self.rows, self.complete = sweep, sample.rows, sample.complete
        repeats = sample.complete and weights_are_counts(sweep) and not (sample.weights % 1).any()
        repeats = repeats and sample.weights.sum() < 1e9  # NumPy's limit for dealing without replacement
        self.counts = (sample.weights if repeats else np.ones(len(self.rows))).astype(np.int64)
        self.unit_weights = sample.weights / self.counts

    def ks(self, lowest: int, share: float) -> list[int]:
        """The sweep's k from `lowest` on that this share of the rows can hold."""
        most = min(int(share * self.counts.sum()), len(self.rows))
        ks = [k for k in self.sweep.ks.tolist() if lowest <= k <= most]
        if not ks or ks[-1] < 2:
            raise Refusal(f"needs a k of 2 or more, and can try none above {most} with so few rows.")
        return ks

    def deal(self, hands: int, random: np.random.Generator) -> list[Counts]:
        left, dealt = self.counts, []
        for remaining in range(hands, 1, -1):
            dealt.append(random.multivariate_hypergeometric(left, left.sum() // remaining))
            left = left - dealt[-1]
        return [*dealt, left]

    def bootstrap(self, random: np.random.Generator) -> Counts:
        return random.multinomial(self.counts.sum(), self.counts / self.counts.sum())

    def take(self, counts: Counts) -> tuple[Floats, Floats]:
        taken = counts > 0
        return self.rows[taken], (counts * self.unit_weights)[taken]

    def refit(
        self, rows: Floats, weights: Floats | None, ks: list[int], random: np.random.Generator
    ) -> Sweep:
        """Fit the sweep's clusterer to other rows, for those k that they can hold."""
        users_own = self.sweep.weighted and self.complete
        if weights is not None and not users_own and isinstance(self.sweep.clusterer, Estimator):
            # These weights come from sampling, and the estimator may take none.
            rows, weights = rows[_evened(weights, random)], None
        if weights is not None and (weights == 1).all():
            weights = None
        ks = sorted({min(k, len(rows)) for k in ks})
        return self.sweep.refit(rows, weights, seed=int(random.integers(2**31)), ks=ks, n_jobs=1)

    def repeat(self, stage: str, count: int, trial: Callable[[int, np.random.Generator], Floats]) -> Floats:
        """Each trial's result. Trials have their own seeds, so threads do not change them."""
        run = self.sweep.run

        def numbered(number: int) -> Floats:
            run.report(stage, number, count)
            return trial(number, np.random.default_rng([run.seed, *stage.encode(), number]))

        # Other libraries' estimators bring their own threads, and need not be safe on ours.
        threads = replace(run, n_jobs=1) if isinstance(self.sweep.clusterer, Estimator) else run
        return np.array(threads.map(numbered, range(count)))


def _evened(weights: Floats, random: np.random.Generator) -> np.ndarray:
    """Positions of rows, each as often as its weight says on average; exactly so for whole weights."""
    if (weights % 1).any():
        weights = weights / weights.mean()
    return np.repeat(np.arange(len(weights)), (weights + random.random(len(weights))).astype(np.int64))


def _labels(fitted: Sweep, rows: Floats, k: int) -> np.ndarray:
    return fitted.predict(rows, min(k, int(fitted.ks[-1])))


def _cross_table(one: np.ndarray, other: np.ndarray, weights: Floats, k: int) -> Floats:
    return np.bincount(one * k + other, weights, k * k).reshape(k, k)


def prediction_strength(
    sweep: Sweep, *, splits: int = 50, threshold: float = 0.8, sample_size: int = RESAMPLED_ROWS
) -> Choice:
    pool = Pool(sweep, sample_size)
    ks = pool.ks(1, 1 / 2)

    def trial(_: int, random: np.random.Generator) -> Floats:
        hands = pool.deal(2, random)
        fits = [pool.refit(*pool.take(hand), ks, random) for hand in hands]
        strengths = np.zeros(len(ks))
        for hand, own, other in zip(hands, fits, fits[::-1], strict=True):
            rows, weights = pool.take(hand)
            self_pairs = weights * pool.unit_weights[hand > 0]
            for i, k in enumerate(ks):
                labels = _labels(own, rows, k)
                table = _cross_table(labels, _labels(other, rows, k), weights, k)
                strengths[i] += _weakest_cluster(table, np.bincount(labels, self_pairs, k)) / 2
        return strengths

    means = pool.repeat("Clustering halves", at_least(1, splits=splits), trial).mean(axis=0)
    scores = dict(zip(ks, means.tolist(), strict=True))
    k = max((k for k in ks if scores[k] > threshold), default=None)
    if k is None:
        return no_answer(f"No k in the range has a prediction strength above {threshold:g}.", scores)
    rest = [scores[each] for each in ks if each > k]
    explanation = (
        f"k = {k} is the largest whose prediction strength, {scores[k]:.3f}, is above {threshold:g}."
    )
    explanation += f" No larger k has more than {max(rest):.3f}." if rest else ""
    return Choice(k, "clear", scores, pool.notes, explanation)


def _weakest_cluster(table: Floats, self_pairs: Floats) -> float:
    """The least share, over the table's lines, of pairs of rows that also share a column."""
    sizes = table.sum(axis=1)
    pairs, together = sizes**2 - self_pairs, (table**2).sum(axis=1) - self_pairs
    several = pairs > 1e-12 * sizes**2
    return float((together[several] / pairs[several]).min(initial=1))


@unless_perfect
def stability(sweep: Sweep, *, repeats: int = 50, sample_size: int = RESAMPLED_ROWS) -> Choice:
    pool = Pool(sweep, sample_size)
    ks = pool.ks(2, 1 / 2)
    rows, weights = pool.take(pool.counts)
    pairs = weights.sum() ** 2 - weights @ pool.unit_weights

    def trial(_: int, random: np.random.Generator) -> Floats:
        one, other = (pool.refit(*pool.take(pool.bootstrap(random)), ks, random) for _ in range(2))
        tables = (_cross_table(_labels(one, rows, k), _labels(other, rows, k), weights, k) for k in ks)
        return np.array([_disputed_pairs(table) / pairs for table in tables])

    means = pool.repeat("Clustering bootstrap samples", at_least(1, repeats=repeats), trial).mean(axis=0)
    name = "The share of pairs of rows on which two bootstrap fits disagree"
    scores = dict(zip(ks, means.tolist(), strict=True))
    undisputed = [k for k in ks if scores[k] == 0]
    if len(undisputed) < 2:
        return best(scores, name, lower_wins=True, notes=pool.notes)
    # Merging well separated clusters is stable too, so the finest of the perfect scores wins.
    explanation = f"{name} is 0 at k = {listing(undisputed)}, of which {undisputed[-1]} is the finest."
    return Choice(undisputed[-1], "clear", scores, pool.notes, explanation)


def _disputed_pairs(table: Floats) -> float:
    """Ordered pairs of rows that share a line of the table or a column, but not both."""
    return float((table * ((table.sum(axis=0) - table) + (table.sum(axis=1)[:, None] - table))).sum())


def cross_validation(
    sweep: Sweep, *, folds: int = 10, elbow: str = "auto", sample_size: int = RESAMPLED_ROWS
) -> Choice:
    rule, pool = curve_rule(elbow), Pool(sweep, sample_size)
    folds = min(at_least(2, folds=folds), int(pool.counts.sum()))
    ks = pool.ks(1, 1 - 1 / folds)
    hands = pool.deal(folds, np.random.default_rng(sweep.run.seed))

    def held_out_inertia(fold: int, random: np.random.Generator) -> Floats:
        fitted = pool.refit(*pool.take(pool.counts - hands[fold]), ks, random)
        rows, weights = pool.take(hands[fold])
        centres = (fitted.centers(min(k, int(fitted.ks[-1]))) for k in ks)
        return np.array([nearest(rows, each, 1)[1] @ weights for each in centres])

    totals = pool.repeat("Clustering folds", folds, held_out_inertia).sum(axis=0)
    scores = dict(zip(ks, (totals / sweep.total_weight).tolist(), strict=True))
    choice = elbow_of(scores, rule, FALLING, {})
    explanation = f"The curve is the mean squared distance of held-out rows. {choice.explanation}"
    return replace(choice, scores=scores, notes=pool.notes + choice.notes, explanation=explanation)
