"""Decides from a sample which steps come before scaling, and whether to standardise."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from whichk.io.spelling import Levels
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Blank, Globe, Log
from whichk.prepare.roles.names import LATITUDE, LONGITUDE, stem, words_of
from whichk.prepare.schema import Schema, as_names
from whichk.prepare.summary import Summary
from whichk.words import listing, suggestion

METRICS = ("auto", "euclidean", "cosine", "correlation", "haversine")
_CHOICES = {"scale": ("auto", "standard", "none"), "metric": METRICS, "gaps": ("impute", "skip")}


@dataclass(frozen=True)
class Treatment:
    """The user's say in the preparation."""

    scale: str = "auto"
    log: bool | str | Iterable[str] | None = None  # None: skewed amounts, where `auto` standardises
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


@dataclass
class Plan:
    encoder: Encoder  # without its scaling, which needs every row
    standardise: bool
    notes: list[str]


def plan_steps(schema: Schema, sample: np.ndarray, treatment: Treatment) -> Plan:
    """An array is taken as it is, unless the user says otherwise."""
    words = {name: reader for name, reader in schema.readers.items() if isinstance(reader, Levels)}
    encoder = Encoder(
        tuple(schema.features),
        schema.by_name,
        schema.decimal,
        (),
        schema.categories,
        words,
        schema.events,
        schema.embedder,
    )
    if not len(encoder.measure_places):
        return Plan(encoder, False, [])
    if codes := [schema.codes.get(name, []) for name in encoder.measures if schema.codes]:
        table = np.array(list(zip_longest(*codes, fillvalue=np.nan)))
        encoder = encoder.then(Blank(table)) if len(table) else encoder
    plan = Plan(encoder, treatment.scale == "standard", [])
    globe = _globe(schema, encoder, sample, treatment)
    if globe and len(encoder.measures) == 2:
        note = "Took the rows for places on the globe, with distances in kilometres."
        return Plan(encoder.then(globe), False, [note])
    if not schema.is_array and treatment.scale == "auto" and not treatment.angular:
        unit = shared_unit(encoder.measures, schema.named, Summary(encoder.blanked(sample)))
        plan.standardise = unit is None
        if unit:
            plan.notes.append(f"Did not standardise, as the columns are {unit}; --scale standard does.")
    if treatment.log or (treatment.log is None and plan.standardise and treatment.scale == "auto"):
        _log_amounts(plan, sample, treatment.log, [globe.latitude, globe.longitude] if globe else [])
    if globe:
        plan.encoder = plan.encoder.then(globe)
        plan.notes.append(
            f"Took {encoder.measures[globe.latitude]} and {encoder.measures[globe.longitude]} for a "
            "place on the globe."
        )
    return plan


def _globe(schema: Schema, encoder: Encoder, sample: np.ndarray, treatment: Treatment) -> Globe | None:
    """A latitude and a longitude by their names and values, or the only two measures if that is asked."""
    if treatment.metric != "haversine" and (treatment.metric != "auto" or not schema.named):
        return None
    north, east = (
        [i for i, name in enumerate(encoder.measures) if not words.isdisjoint(words_of(name))]
        for words in (LATITUDE, LONGITUDE)
    )
    if len(north) == len(east) == 1 and north != east:
        values = np.abs(encoder.blanked(sample)[:, north + east])
        if treatment.metric == "haversine" or not (values > [90, 360]).any():
            return Globe(north[0], east[0])
    if treatment.metric == "haversine" and len(encoder.measures) != 2:
        raise ValueError(
            "The haversine metric needs columns named latitude and longitude, or just those two in "
            "that order."
        )
    return Globe(0, 1) if treatment.metric == "haversine" else None


def check_loggable(encoder: Encoder, values: np.ndarray, wanted: bool | str | Iterable[str] | None) -> None:
    if wanted is None or isinstance(wanted, bool):
        return
    measures, values = encoder.measures, encoder.blanked(values)
    for name in map(str, as_names(wanted)):
        if name not in measures:
            raise ValueError(f"Cannot log {name!r}, which is not clustered. {suggestion(name, measures)}")
        if (values[:, measures.index(name)] < 0).any():
            raise ValueError(f"Cannot log {name!r}, which has negative values. Leave it out of --log.")


def _log_amounts(
    plan: Plan, values: np.ndarray, wanted: bool | str | Iterable[str] | None, spared: list[int]
) -> None:
    measures, summary = plan.encoder.measures, Summary(plan.encoder.blanked(values))
    if wanted is None or isinstance(wanted, bool):
        logged = are_skewed(summary)
    else:
        names = list(map(str, as_names(wanted)))
        check_loggable(plan.encoder, values, names)
        logged = np.isin(measures, names)
    logged[spared] = False
    if logged.any():
        plan.encoder = plan.encoder.then(Log(log_offsets(summary, logged)))
        why = "" if wanted else ", as a few large amounts would outweigh the rest"
        plan.notes.append(
            f"Took the logarithm of {listing(measures[i] for i in np.flatnonzero(logged))}{why}."
        )


def are_skewed(summary: Summary) -> np.ndarray:
    """Amounts with a long right tail. A far cluster skews a column too, but not the bulk of its values."""
    low, median, high = (summary.quantile(share) for share in (0.1, 0.5, 0.9))
    amounts = (summary.quantile(0.001) >= 0) & (median > 0) & (summary.counts >= 20) & (summary.levels > 10)
    quartile = summary.quantile(0.75)
    steady = (high - median > 2 * (median - low)) & (high > 2.5 * median) & (quartile > 1.3 * median)
    return amounts & steady & (summary.skew > 1)


def log_offsets(summary: Summary, logged: np.ndarray) -> np.ndarray:
    """Offsets in each column's own unit. They grow with its zeros, lest the log make those a cluster."""
    zeros = np.count_nonzero(summary.sorted <= 0, axis=0) / summary.counts.clip(1)
    typical = np.where(summary.quantile(0.5) > 0, summary.quantile(0.5), summary.spread)
    return np.where(logged, typical * np.maximum(0.02, 2 * zeros), np.nan)


def shared_unit(features: Sequence[str], named: bool, summary: Summary) -> str | None:
    """What the columns are, if they share a unit that standardising would spoil."""
    width = len(features)
    if width >= 8 and np.allclose(np.einsum("ij,ij->i", summary.rows, summary.rows), 1, atol=0.02):
        return "unit-length vectors"
    stems = set(map(stem, features))
    if width < (2 if named else 16) or len(stems) > 1 or None in stems:
        return None
    if summary.span.max() <= 5 * np.quantile(summary.span, 0.2, method="lower"):
        return "one series with comparable ranges"
    centred = np.abs(summary.quantile(0.5)) < 2 * summary.spread
    if width >= 5 and centred.all() and (summary.spread[1:] < 1.05 * summary.spread[:-1]).all():
        return "principal components"
    return None
