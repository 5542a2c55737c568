"""Tries preparations of a table on a sample of its rows, and fits the winner to all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.latent_classes.answers import SAMPLE_ROWS, Answers
from whichk.geometry.round import Round
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.steps import Globe, Standardise, Weigh
from whichk.prepare.names import are_times
from whichk.prepare.planned import Choices
from whichk.prepare.values import Values, joined
from whichk.rows.base import LARGEST_VALUE, ArrayRows, Rows
from whichk.select.classes import weigh_classes
from whichk.select.context import RANGES
from whichk.select.evidence import Evidence
from whichk.select.measures import explore

TRIAL_ROWS = 1500
_FEWEST_ROWS = 20
_MOST_MEASURES = 2000
MOST_LEVELS = 8000  # of all categories, for latent classes, whose cost grows with the square of this


@dataclass(frozen=True)
class Request:
    """What the user asked, apart from the data."""

    sweep: Callable[[Rows, int], Sweep]  # of rows, from 1 up to a k
    geometry: str
    k_min: int | None
    k_max: int | None
    run: Run


@dataclass(frozen=True)
class Preparation:
    measures: frozenset[str] = frozenset()
    categories: frozenset[str] = frozenset()
    log: bool = True  # whether the logarithms that were guessed are taken

    @property
    def features(self) -> frozenset[str]:
        return self.measures | self.categories

    def __or__(self, other: "Preparation") -> "Preparation":
        return Preparation(self.measures | other.measures, self.categories | other.categories)


@dataclass(frozen=True)
class Measures:
    """All that may be clustered, in the sample."""

    names: list[str]
    rows: np.ndarray  # as they would be encoded, with NaN in the gaps
    weights: np.ndarray
    standardised: bool


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    sweep: Sweep | None  # latent classes need none
    evidence: Evidence


class Trials:
    """Each preparation is tried once. Where the sample is the whole table, the winner's trial is its fit."""

    def __init__(self, dataset: Dataset, choices: Choices, request: Request) -> None:
        self.dataset, self.choices, self.request = dataset, choices, request
        self.all = Preparation(frozenset(choices.measures), frozenset(choices.categories))
        self._large = dataset.refit(self.all.features, rows=SAMPLE_ROWS)
        self._small = self._large.refit(rows=TRIAL_ROWS)
        self._done: dict[tuple[Preparation, str], Trial] = {}

    @cached_property
    def has_a_sample(self) -> bool:
        """Whether enough sampled rows would be fitted: most may lack weight, or be skipped for gaps."""
        values = _sampled(self._small)[0]
        usable = values[~np.isnan(values).any(axis=1)] if self.dataset.treatment.gaps == "skip" else values
        return len(usable) >= _FEWEST_ROWS

    @cached_property
    def counts_classes(self) -> bool:
        if self.request.geometry not in ("auto", "round", "classes") or self.dataset.treatment.angular:
            return False
        return bool(self.all.categories) and self._large.draft.encoder.width <= MOST_LEVELS

    @cached_property
    def measures(self) -> Measures | None:
        """None where they are a vector or a time series, or hold a place: those are not to be parted."""
        if self.dataset.treatment.angular or not 0 < len(self.all.measures) <= _MOST_MEASURES:
            return None
        dataset = self._small.refit(self.all.measures)
        values, weights = _sampled(dataset)
        bare = dataset.draft.is_array and not dataset.treatment.gaps
        if bare and not (abs(values) < np.float64(LARGEST_VALUE)).all():
            return None  # for the sweep to refuse
        encoder, rows = dataset.encoder, dataset.encoder.transform(values)
        if encoder.step(Globe) or np.allclose(np.einsum("ij,ij->i", rows, rows), 1, atol=0.05):
            return None
        standardised = encoder.step(Standardise) is not None
        if not standardised and are_times(encoder.measures):
            return None
        return Measures(encoder.measures, rows, weights, standardised)

    def column(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The sample's values of any one column of numbers, and the weights of its rows."""
        dataset = self._small.refit([name], log=False)
        values, weights = _sampled(dataset)
        return dataset.draft.encoder.blanked(values)[:, 0], weights

    def answers(self, preparation: Preparation) -> tuple[list[str], Answers]:
        """The names of the measures and then of the categories, and their answers in the larger sample."""
        dataset = self._large.refit(preparation.features)
        encoder = dataset.encoder
        names = [*encoder.column_names[: encoder.n_measures], *(each.name for each in encoder.categories)]
        return names, _answers(dataset, dataset)

    def of(self, preparation: Preparation, geometry: str | None = None) -> Evidence:
        return self._tried(preparation, geometry or self.request.geometry).evidence

    def labels(self, preparation: Preparation) -> np.ndarray:
        """Of the sample's rows, in the best of the preparation's candidates."""
        trial = self._tried(preparation, self.request.geometry)
        best, rows = trial.evidence.best, trial.dataset.encoder.encode(_sampled(trial.dataset)[0])
        return trial.evidence.geometries[best.variant].at(best.k).assign(rows, 1)

    def fit(self, preparation: Preparation, reasons: dict[str, str]) -> tuple[Dataset, Sweep, Evidence]:
        """To all the rows. The outcome depends on the preparation alone, and not on what else was tried."""
        request = self.request
        dataset = self.dataset.refit(preparation.features, log=preparation.log, reasons=reasons)
        trial = self._done.get((preparation, request.geometry))
        if trial is None or trial.dataset.n_rows < dataset.n_rows:
            trial = self._weighed(preparation, dataset, self._large, request.geometry)
        if trial.sweep is not None:
            return dataset, trial.sweep, trial.evidence
        usual = min(RANGES[0], max(dataset.n_rows // 3, 2))
        top = max(request.k_max or usual, request.k_min or 1, trial.evidence.k)
        if request.geometry != "round":
            return dataset, _curve(dataset, request, top), trial.evidence
        sweep = request.sweep(dataset.rows, top)
        return dataset, sweep, replace(trial.evidence, geometries={"classes": Round(sweep)})

    def _tried(self, preparation: Preparation, geometry: str) -> Trial:
        if (preparation, geometry) not in self._done:
            dataset = self._small.refit(preparation.features, log=preparation.log)
            self._done[preparation, geometry] = self._weighed(preparation, dataset, self._small, geometry)
        return self._done[preparation, geometry]

    def _weighed(self, preparation: Preparation, dataset: Dataset, sample: Dataset, geometry: str) -> Trial:
        """Categories make latent classes. Named ones without any must not hide the measures' clusters."""
        if preparation.categories and self.counts_classes:
            evidence = weigh_classes(_answers(sample.refit(preparation.features), dataset), self.request.run)
            forced = preparation.measures and preparation.categories & self.choices.required
            if (
                evidence.k > 1
                or geometry == "classes"
                or not forced
                or self.of(Preparation(preparation.measures)).k == 1
            ):
                return Trial(dataset, None, evidence)
        sweep, evidence = explore(partial(self.request.sweep, dataset.rows), geometry, self.request.k_max)
        return Trial(dataset, sweep, evidence)


def _rows_of(sample: Dataset) -> Values:
    """Those that have any weight."""
    part = joined(list(sample.draft.values.outcomes(sample.run, "Reading")))
    return part if part.weights is None else part.take(np.flatnonzero(part.weights))


def _sampled(sample: Dataset) -> tuple[np.ndarray, np.ndarray]:
    part = _rows_of(sample)
    return part.features, np.ones(len(part)) if part.weights is None else part.weights


def _answers(sample: Dataset, dataset: Dataset) -> Answers:
    """The rows of the sample, as the dataset encodes them."""
    part, encoder = _rows_of(sample), dataset.encoder
    if sample.n_rows == dataset.n_rows:
        part = part.take(np.flatnonzero(~np.isin(part.positions, dataset.row_filter.strays)))
    sizes = np.array([len(each.texts) for each in encoder.categories])
    codes = encoder.level_codes(part.features).astype(np.intp)
    weigh = encoder.step(Weigh)
    of_measures = weigh.factors if weigh else np.ones(encoder.n_measures)
    factors = np.r_[of_measures, [each.weight for each in encoder.categories]]
    return Answers(codes, sizes, encoder.transform(part.features), part.weights, factors)


def _curve(dataset: Dataset, request: Request, top: int) -> Sweep:
    """Beside latent classes, k-means only gives the curve and the other rules' votes, so a sample serves."""
    if dataset.sample is not None and len(dataset.sample) == dataset.n_rows:
        return request.sweep(dataset.rows, top)
    even = dataset.even
    fits = request.sweep(ArrayRows(even.X, even.weights), top)
    note = f"The curve and the votes come from a sample of {len(even.X):,} rows."
    return replace(fits, notes=(*fits.notes, note))
