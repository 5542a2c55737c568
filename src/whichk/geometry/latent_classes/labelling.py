"""From the memberships of a sample's rows to an assigner for any rows."""

from dataclasses import dataclass, replace

import numpy as np

from whichk.geometry.base import cluster_weights
from whichk.geometry.latent_classes.answers import Answers
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.latent_classes.mixture import maximise, normal_scores, normal_terms, softmax
from whichk.geometry.latent_classes.patterns import Patterns

_MEASURE_STEPS = 3
_CUT_STEPS = 6
_LEAST_VARIANCE = 0.02  # of a standardised measure, so that a few exact values do not outweigh all else
_UNLIKELIEST = -99
_GRID = 2.0**-12  # float32 adds such multiples exactly, so a label does not depend on the rows around it


@dataclass(frozen=True)
class Labelled:
    assigner: LikeliestClass
    labels: np.ndarray  # of the sample
    shares: np.ndarray


class Labeller:
    def __init__(self, answers: Answers) -> None:
        self.questions, self.m = answers.questions, answers.n_measures
        factors = np.ones(answers.n_questions) if answers.factors is None else answers.factors
        self.weights, self.factors = self.questions.weights, factors[: self.m]
        sizes = np.asarray(answers.n_levels)
        self.categories = Patterns(answers.codes, sizes, self.weights, factors[self.m :])
        self.answered = (self.questions.codes >= 0).any(axis=1)
        self.terms = normal_terms(answers.measures.astype(np.float32))
        self.present, self.squares = np.split(self.weights @ self.terms**2, 2)

    def refine(self, memberships: np.ndarray, used: np.ndarray) -> LikeliestClass:
        """The model of these memberships. Measures were fitted in bins, and now get a normal distribution."""
        model = self._model(memberships, used)
        for _ in range(_MEASURE_STEPS if used[: self.m].any() else 0):
            model = self._model(softmax(self._scores(model)), used)
        return model

    def cut(self, coarser: Labelled) -> Labelled:
        """One class more, where no likelihood supports it: halve the loosest, and settle as k-means would."""
        k, labels = len(coarser.shares) + 1, coarser.labels.copy()
        members = self._members(labels, k - 1)
        counts = self.questions.tally(members * self.weights)
        totals = self.questions.by_question(counts)
        spreads = counts * (totals - counts) / (totals + 1e-9)
        loosest = spreads.sum(axis=1).argmax()
        labels[(labels == loosest) & (self.questions.indicators[:, spreads[loosest].argmax()] > 0)] = k - 1
        for step in range(1, _CUT_STEPS + 1):
            model = self._model(self._members(labels, k), np.ones(len(self.questions.sizes), bool))
            model = replace(model, log_shares=np.full(k, -np.log(k)))  # or large classes would swallow small
            labels = self.labels(model)
            sizes = cluster_weights(labels, self.weights, k)
            if not sizes.all():  # an empty class starts again from the row that fits worst
                fits = np.where(self.weights > 0, self._scores(model).max(axis=0), np.inf)
                codes = self.questions.codes
                labels[(codes == codes[fits.argmin()]).all(axis=1)] = sizes.argmin()
            elif step > 1:
                break
        return self.labelled(model)

    def _model(self, memberships: np.ndarray, used: np.ndarray) -> LikeliestClass:
        """A column that is not used is the same in every class, so it moves no row."""
        shares, profiles = maximise(self.categories, memberships)
        profiles = np.where(used[self.m :][self.categories.question], profiles, self.categories.overall)
        means, sizes = self._means(memberships * self.weights)
        means *= used[: self.m]
        squares = self.squares - (means**2 * sizes).sum(axis=0)
        least = _LEAST_VARIANCE * self.factors**2
        variances = np.maximum(squares / (self.present + 1e-9), least) / self.factors
        log_profiles = np.round(self.categories.weighted(np.log(profiles)).clip(_UNLIKELIEST) / _GRID) * _GRID
        centers = np.hstack([means, profiles])
        return LikeliestClass(centers, np.log(shares), log_profiles, self.categories.sizes, means, variances)

    def labelled(self, model: LikeliestClass) -> Labelled:
        """Number the classes by falling size, and make each centre the mean of the rows with its label."""
        k = len(model.centers)
        order = np.argsort(-cluster_weights(self.labels(model), self.weights, k), kind="stable")
        ordered = {name: getattr(model, name)[order] for name in ("log_shares", "log_profiles", "means")}
        model = replace(model, **ordered)
        labels = self.labels(model)
        weights = self._members(labels, k) * self.weights
        levels = self.categories.shares(self.categories.tally(weights) + 1e-9 * self.categories.overall)
        model.centers = np.hstack([self._means(weights)[0], self.categories.weighted(levels)])
        return Labelled(model, labels, cluster_weights(labels, self.weights, k) / self.weights.sum())

    def _scores(self, model: LikeliestClass) -> np.ndarray:
        """Classes x rows: what the model makes of the sample, without the detour over encoded rows."""
        scores = self.categories.score(model.log_profiles).astype(np.float64)
        if self.m:
            scores += normal_scores(self.terms, model.means, model.variances)
        return scores + model.log_shares[:, None]

    def labels(self, model: LikeliestClass) -> np.ndarray:
        return np.where(self.answered, self._scores(model).argmax(axis=0), -1).astype(np.int32)

    def _means(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the measures in each class, and the weights behind them."""
        sizes, sums = np.split(weights @ self.terms, 2, axis=1)
        return sums / (sizes + 1e-9), sizes

    @staticmethod
    def _members(labels: np.ndarray, k: int) -> np.ndarray:
        return (labels == np.arange(k)[:, None]).astype(np.float32)
