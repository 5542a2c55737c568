"""Which questions can tell latent classes apart."""

import numpy as np

from whichk.geometry.latent_classes.patterns import Patterns

_FEWEST_QUESTIONS = 3  # classes can mimic any table of two questions, so two are no evidence
_RESTATED = 0.95  # the share of a question's entropy that another must remove to restate it
_MOST_RESTATEMENTS = 5  # nobody records one fact so often, so these are questions on which blocs never differ
# Ties are in standard deviations above chance.
_CERTAIN = 4.0
_ONE_TIE, _ALL_TIES = 2.7, 1.3  # lenient, because an idle question does little harm
_CLOSE_PAIR = 1.5


def related_questions(
    ties: np.ndarray, explained: np.ndarray, sizes: np.ndarray, measured: np.ndarray
) -> np.ndarray:
    """Whether each question restates no other, and depends on more than just its closest partner.

    The first two arguments come from `dependence`. `measured` marks binned measures, whose ties to each other
    do not count: they follow any stretched cloud.
    """
    kept, restates = np.ones(len(ties), dtype=bool), (explained > _RESTATED) & (ties > _CERTAIN)
    unanimous = (restates & restates.T).sum(axis=0) >= _MOST_RESTATEMENTS
    for question in np.argsort(sizes, kind="stable"):
        kept[question] = unanimous[question] or not (kept & restates[:, question]).any()
    counted = kept & ~np.outer(measured, measured) & ~np.eye(len(ties), dtype=bool)
    for question in np.flatnonzero(kept):
        kept[question] = _has_further_ties(np.sort(ties[question, counted[question]]))
    return kept & (kept.sum() >= _FEWEST_QUESTIONS)


def _has_further_ties(ties: np.ndarray) -> bool:
    """Whether the ties, but for the last and closest, are beyond chance singly or together."""
    if len(ties) < 2:
        return False
    # A close pair let in by chance would make classes of its own, so it must show more.
    extra = _CLOSE_PAIR if ties[-1] > 2 * _CERTAIN else 0
    return bool(ties[-2] > _ONE_TIE + extra or ties[:-1].sum() / np.sqrt(len(ties) - 1) > _ALL_TIES + extra)


def dependence(patterns: Patterns) -> tuple[np.ndarray, np.ndarray]:
    """Two figures for each pair of questions, from the rows that answer both.

    The first is Pearson's chi-squared as a normal deviate. The second is Theil's U: the share of the
    column's entropy that the row's question removes.
    """

    def by_pair(cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.add.reduceat(cells, patterns.starts, axis=0), patterns.starts, axis=1)

    tiny = 1e-9
    counts = patterns.tally(patterns.indicators.T * patterns.weights.astype(np.float32))
    margins = patterns.by_question(counts)
    expected = margins * margins.T / (patterns.by_question(margins.T) + tiny) + tiny
    levels = np.maximum(by_pair((margins > 0).astype(float)) / patterns.sizes - 1, 0)
    freedom = levels * levels.T
    ratio = by_pair((counts - expected) ** 2 / expected) / (freedom + tiny)
    spread = np.sqrt(2 / (9 * freedom + tiny))  # of the ratio's cube root, after Wilson and Hilferty
    ties = np.where(freedom > 0, (np.cbrt(ratio) - 1) / spread + spread, 0)
    shared = by_pair(counts * np.log((counts + tiny) / expected))
    left = by_pair(counts * np.log((margins + tiny) / (counts + tiny)))
    np.fill_diagonal(ties, 0)
    return ties, shared / np.maximum(shared + left, tiny)
