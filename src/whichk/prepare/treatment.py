"""Decides from a sample which steps come before scaling, and whether to standardise."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from whichk.io.spelling import Levels
from whichk.prepare.encoder import Encoder
from whichk.prepare.roles.names import stem
from whichk.prepare.schema import Schema, as_names
from whichk.prepare.steps import Blank, Log
from whichk.prepare.summary import Summary
from whichk.words import listing, suggestion

METRICS = ("euclidean", "cosine")
_CHOICES = {"scale": ("auto", "standard", "none"), "metric": METRICS, "gaps": ("impute", "skip")}


@dataclass(frozen=True)
class Treatment:
    """The user's say in the preparation."""

    scale: str = "auto"
    log: bool | str | Iterable[str] | None = None  # None: skewed amounts, where `auto` standardises
    metric: str = "euclidean"
    gaps: str | None = None  # None: impute in tables, refuse in arrays
    keep_strays: bool = False

    def __post_init__(self) -> None:
        for option, known in _CHOICES.items():
            if (value := getattr(self, option)) not in known and (option, value) != ("gaps", None):
                raise ValueError(f"There is no {option} {value!r}. {suggestion(str(value), known)}")


@dataclass
class Plan:
    encoder: Encoder  # without its scaling, which needs every row
    standardise: bool
    notes: list[str]


def plan_steps(schema: Schema, sample: np.ndarray, treatment: Treatment) -> Plan:
    """An array is taken as it is, unless the user says otherwise."""
    words = {name: reader for name, reader in schema.readers.items() if isinstance(reader, Levels)}
    encoder = Encoder(
        tuple(schema.features), schema.by_name, schema.decimal, (), schema.categories, words, schema.events
    )
    if not len(encoder.measure_places):
        return Plan(encoder, False, [])
    if codes := [schema.codes.get(name, []) for name in encoder.measures if schema.codes]:
        table = np.array(list(zip_longest(*codes, fillvalue=np.nan)))
        encoder = encoder.then(Blank(table)) if len(table) else encoder
    plan = Plan(encoder, treatment.scale == "standard", [])
    if not schema.is_array and treatment.scale == "auto" and treatment.metric != "cosine":
        unit = shared_unit(encoder.measures, schema.named, Summary(encoder.blanked(sample)))
        plan.standardise = unit is None
        if unit:
            plan.notes.append(f"Did not standardise, as the columns are {unit}; --scale standard does.")
    if treatment.log or (treatment.log is None and plan.standardise and treatment.scale == "auto"):
        _log_amounts(plan, sample, treatment.log)
    return plan


def check_loggable(encoder: Encoder, values: np.ndarray, wanted: bool | str | Iterable[str] | None) -> None:
    if wanted is None or isinstance(wanted, bool):
        return
    measures, values = encoder.measures, encoder.blanked(values)
    for name in map(str, as_names(wanted)):
        if name not in measures:
            raise ValueError(f"Cannot log {name!r}, which is not clustered. {suggestion(name, measures)}")
        if (values[:, measures.index(name)] < 0).any():
            raise ValueError(f"Cannot log {name!r}, which has negative values. Leave it out of --log.")


def _log_amounts(plan: Plan, values: np.ndarray, wanted: bool | str | Iterable[str] | None) -> None:
    measures, summary = plan.encoder.measures, Summary(plan.encoder.blanked(values))
    if wanted is None or isinstance(wanted, bool):
        logged = are_skewed(summary)
    else:
        names = list(map(str, as_names(wanted)))
        check_loggable(plan.encoder, values, names)
        logged = np.isin(measures, names)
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
