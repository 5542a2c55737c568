"""Latent classes: groups within which the categories of a table no longer depend on each other.

answers and patterns hold the data, related picks the columns, mixture and search fit the models, and
labelling turns a fit into an assigner.
"""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.base import Geometry
from whichk.geometry.latent_classes.answers import Answers
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.latent_classes.labelling import Labelled, Labeller
from whichk.geometry.latent_classes.mixture import Expectation, Mixture
from whichk.geometry.latent_classes.patterns import Patterns
from whichk.geometry.latent_classes.search import FEW_CLASSES, MOST_CLASSES, search
from whichk.geometry.stability import COMPARED


class LatentClasses(Geometry):
    """Fitted to the related questions. Where there are none, all serve, so that there are still segments."""

    name = "classes"
    summary = "Each is a pattern of answers that go together."

    def __init__(self, answers: Answers, related: np.ndarray, run: Run, most: int = FEW_CLASSES) -> None:
        self.answers, self.related, self._run, self._most = answers, related, run, most
        self._used = related if related.any() else ~related
        # The search draws random numbers level by level, so it takes the questions in an order of their own.
        questions = answers.questions
        order = np.argsort(np.add.reduceat(questions.overall**2, questions.starts), kind="stable")
        self._order = order[self._used[order]]
        self.patterns = questions.select(self._order)
        self._labelled: dict[int, Labelled] = {}

    @cached_property
    def fits(self) -> list[Mixture]:
        return search(self.patterns, self._run, self._most)

    @cached_property
    def further_fits(self) -> list[Mixture]:
        """The same if the search had levelled off, or else those of one that goes on."""
        levelled = len(self.fits) < self._most
        return self.fits if levelled else search(self.patterns, self._run, MOST_CLASSES, self.fits)

    def at(self, k: int) -> LikeliestClass:
        return self._label(k).assigner

    def relabel(self, rows: np.ndarray, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        answers = self.answers_of(rows, weights)
        again = cache(lambda most: LatentClasses(answers, self.related, run, most))
        return [again(max(k, COMPARED[-1]) + 1)._labels_in_any_order(k) for k in ks]

    def answers_of(self, rows: np.ndarray, weights: np.ndarray | None) -> Answers:
        """From encoded rows without gaps."""
        m, sizes = self.answers.n_measures, np.asarray(self.answers.n_levels)
        blocks = np.split(rows[:, m:], np.cumsum(sizes)[:-1], axis=1)
        codes = np.column_stack([each.argmax(axis=1) for each in blocks])
        return Answers(codes, sizes, rows[:, :m], weights, self.answers.factors)

    def shares(self, k: int) -> np.ndarray:
        """The share of the sample's weight that gets each label."""
        return self._label(k).shares

    @one_blas_thread()
    def _label(self, k: int) -> Labelled:
        """The model at k. Past the last, or where a class gets no rows, a coarser one is cut up instead."""
        start = next(each for each in range(k, 0, -1) if self._has_labels(each))
        for each in range(start + 1, k + 1):
            self._labelled[each] = self._labeller.cut(self._labelled[each - 1])
        return self._labelled[k]

    def _labels_in_any_order(self, k: int) -> np.ndarray:
        if k <= len(self.fits):
            labels = self._labeller.labels(self._refined(k))
            if np.bincount(labels + 1, minlength=k + 1)[1:].all():
                return labels
        return self._label(k).labels

    def _refined(self, k: int) -> LikeliestClass:
        fit = (self.fits if k <= len(self.fits) else self.further_fits)[k - 1]
        expected = Expectation(self._rows, k)
        expected.step(fit.shares, fit.profiles)
        return self._labeller.refine(expected.memberships, self._used)

    def _has_labels(self, k: int) -> bool:
        if k not in self._labelled and (k <= len(self.fits) or k <= len(self.further_fits)):
            labelled = self._labeller.labelled(self._refined(k))
            if k == 1 or labelled.shares.all():
                self._labelled[k] = labelled
        return k in self._labelled

    @cached_property
    def _rows(self) -> Patterns:
        """The same questions as `patterns`, with every row in its place."""
        questions = self.answers.questions
        return replace(self.patterns, codes=questions.codes[:, self._order], weights=questions.weights)

    @cached_property
    def _labeller(self) -> Labeller:
        return Labeller(self.answers)
