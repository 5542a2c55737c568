"""Decides from a sample which steps come before scaling, and whether to standardise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Globe, Log
from whichk.prepare.names import LATITUDE, LONGITUDE, are_one_series, words_of
from whichk.prepare.plan import Plan
from whichk.prepare.summary import Summary
from whichk.words import listing, suggestion

METRICS = ("auto", "euclidean", "cosine", "correlation", "haversine")
_CHOICES = {"scale": ("auto", "standard", "none"), "metric": METRICS, "gaps": ("impute", "skip")}


@dataclass(frozen=True)
class Treatment:
    """The user's say in the preparation."""

    scale: str = "auto"
    metric: str = "auto"  # Euclidean, but for a latitude and a longitude
    gaps: str | None = None  # None: impute in tables, refuse in arrays
    keep_strays: bool = False

    def __post_init__(self) -> None:
        for option, known in _CHOICES.items():
            if (value := getattr(self, option)) not in known and (option, value) != ("gaps", None):
                raise ValueError(f"There is no {option} {value!r}. {suggestion(str(value), known)}")

    @property
    def angular(self) -> bool:
        """Whether rows are compared by their direction alone."""
        return self.metric in ("cosine", "correlation")


def first_steps(draft: Draft, sample: np.ndarray, treatment: Treatment) -> tuple[Encoder, bool, list[str]]:
    """The encoder with the steps that come before scaling, whether to standardise, and notes.

    An array is taken as it is, unless the user says otherwise.
    """
    encoder, measures = draft.encoder, draft.encoder.measures
    if not measures:
        return encoder, False, []
    values, standardise, notes = encoder.blanked(sample), treatment.scale == "standard", []
    globe = _globe(measures, draft.named, values, treatment)
    place = [measures[globe.latitude], measures[globe.longitude]] if globe else []
    if globe and len(measures) == 2:
        note = "Took the rows for places on the globe, with distances in kilometres."
        return encoder.then(globe), False, [note]
    if not draft.is_array and treatment.scale == "auto" and not treatment.angular:
        unit = _shared_unit(measures, draft.named, values)
        standardise = unit is None
        if unit:
            notes.append(f"Did not standardise, as the columns are {unit}; --scale standard does.")
    if logs := [each.column for each in draft.plan if each.log and each.column not in place]:
        encoder = encoder.then(Log(np.where(np.isin(measures, logs), _log_offsets(Summary(values)), np.nan)))
    if globe:
        encoder = encoder.then(globe)
        notes.append(f"Took {' and '.join(place)} for a place on the globe.")
    return encoder, standardise, notes


def skewed_amounts(
    measures: Sequence[str], sample: np.ndarray, named: bool, treatment: Treatment, asked: bool
) -> list[str]:
    """The measures to take the logarithm of. Unless `asked`, none but those that `auto` standardises."""
    if not asked and (treatment.scale != "auto" or treatment.angular):
        return []
    skewed = _are_skewed(Summary(sample))
    if not skewed.any() or (not asked and _shared_unit(measures, named, sample)):
        return []
    if globe := _globe(measures, named, sample, treatment):
        skewed[[globe.latitude, globe.longitude]] = False
    return [name for name, is_skewed in zip(measures, skewed, strict=True) if is_skewed]


def log_notes(plan: Plan, guessed: Collection[str]) -> list[str]:
    if not (logged := [each.column for each in plan if each.log]):
        return []
    why = ", as a few large amounts would outweigh the rest" if set(logged) <= set(guessed) else ""
    return [f"Took the logarithm of {listing(plan[name].label or name for name in logged)}{why}."]


def _globe(measures: Sequence[str], named: bool, sample: np.ndarray, treatment: Treatment) -> Globe | None:
    """A latitude and a longitude by their names and values, or the only two measures if that is asked."""
    if treatment.metric != "haversine" and (treatment.metric != "auto" or not named):
        return None
    north, east = (
        [i for i, name in enumerate(measures) if not words.isdisjoint(words_of(name))]
        for words in (LATITUDE, LONGITUDE)
    )
    if len(north) == len(east) == 1 and north != east:
        values = np.abs(sample[:, north + east])
        if treatment.metric == "haversine" or not (values > [90, 360]).any():
            return Globe(north[0], east[0])
    if treatment.metric == "haversine" and len(measures) != 2:
        raise ValueError(
            "The haversine metric needs columns named latitude and longitude, or just those two in "
            "that order."
        )
    return Globe(0, 1) if treatment.metric == "haversine" else None


def _are_skewed(summary: Summary) -> np.ndarray:
    """Amounts with a long right tail. A far cluster skews a column too, but not the bulk of its values."""
    low, median, high = (summary.quantile(share) for share in (0.1, 0.5, 0.9))
    amounts = (summary.quantile(0.001) >= 0) & (median > 0) & (summary.counts >= 20) & (summary.levels > 10)
    quartile = summary.quantile(0.75)
    steady = (high - median > 2 * (median - low)) & (high > 2.5 * median) & (quartile > 1.3 * median)
    return amounts & steady & (summary.skew > 1)


def _log_offsets(summary: Summary) -> np.ndarray:
    """Offsets in each column's own unit. They grow with its zeros, lest the log make those a cluster."""
    zeros = np.count_nonzero(summary.sorted <= 0, axis=0) / summary.counts.clip(1)
    typical = np.where(summary.quantile(0.5) > 0, summary.quantile(0.5), summary.spread)
    return typical * np.maximum(0.02, 2 * zeros)


def _shared_unit(features: Sequence[str], named: bool, sample: np.ndarray) -> str | None:
    """What the columns are, if they share a unit that standardising would spoil."""
    width = len(features)
    if width >= 8 and np.allclose(np.einsum("ij,ij->i", sample, sample), 1, atol=0.02):
        return "unit-length vectors"
    if width < (2 if named else 16) or not are_one_series(features):
        return None
    summary = Summary(sample)
    if summary.span.max() <= 5 * np.quantile(summary.span, 0.2, method="lower"):
        return "one series with comparable ranges"
    centred = np.abs(summary.quantile(0.5)) < 2 * summary.spread
    if width >= 5 and centred.all() and (summary.spread[1:] < 1.05 * summary.spread[:-1]).all():
        return "principal components"
    return None
