"""Decides from a sample which steps come before scaling, and whether to standardise."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whichk.io.spelling import PLACEHOLDERS
from whichk.prepare.encoder import Encoder
from whichk.prepare.roles import stem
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
    encoder = Encoder(tuple(schema.features), schema.by_name, schema.decimal)
    plan = Plan(encoder, treatment.scale == "standard", [])
    if not schema.is_array and not treatment.keep_strays:
        _blank_placeholders(plan, sample)
    if not schema.is_array and treatment.scale == "auto" and treatment.metric != "cosine":
        unit = shared_unit(encoder.features, schema.named, Summary(plan.encoder.blanked(sample)))
        plan.standardise = unit is None
        if unit:
            plan.notes.insert(0, f"Did not standardise, as the columns are {unit}; --scale standard does.")
    if treatment.log or (treatment.log is None and plan.standardise and treatment.scale == "auto"):
        _log_amounts(plan, sample, treatment.log)
    return plan


def check_loggable(encoder: Encoder, values: np.ndarray, wanted: bool | str | Iterable[str] | None) -> None:
    if wanted is None or isinstance(wanted, bool):
        return
    features, values = encoder.features, encoder.blanked(values)
    for name in map(str, as_names(wanted)):
        if name not in features:
            raise ValueError(f"Cannot log {name!r}, which is not clustered. {suggestion(name, features)}")
        if (values[:, features.index(name)] < 0).any():
            raise ValueError(f"Cannot log {name!r}, which has negative values. Leave it out of --log.")


def _blank_placeholders(plan: Plan, values: np.ndarray) -> None:
    if (found := find_placeholders(Summary(values))) is not None:
        plan.encoder = plan.encoder.then(Blank(found[None]))
        marks = [f"{v:.0f} in {name}" for name, v in zip(plan.encoder.features, found, strict=True) if v == v]
        plan.notes.append(
            f"Took {listing(marks)} for missing, as a far-off placeholder; --keep-strays does not."
        )


def _log_amounts(plan: Plan, values: np.ndarray, wanted: bool | str | Iterable[str] | None) -> None:
    features, values = plan.encoder.features, plan.encoder.blanked(values)
    summary = Summary(values)
    if wanted is None or isinstance(wanted, bool):
        logged = are_skewed(summary)
    else:
        names = list(map(str, as_names(wanted)))
        check_loggable(plan.encoder, values, names)
        logged = np.isin(features, names)
    if logged.any():
        plan.encoder = plan.encoder.then(Log(log_offsets(summary, logged)))
        why = "" if wanted else ", as a few large amounts would outweigh the rest"
        plan.notes.append(
            f"Took the logarithm of {listing(features[i] for i in np.flatnonzero(logged))}{why}."
        )


def find_placeholders(summary: Summary) -> np.ndarray | None:
    """A repeated 999 or -9999 that lies far from all of its column's other values stands for "missing"."""
    found = np.full(len(summary.counts), np.nan)
    for end in (summary.quantile(0), summary.quantile(1)):
        for i in np.flatnonzero(np.isin(end, PLACEHOLDERS)):
            column = summary.sorted[: summary.counts[i], i]
            rest = column[column != end[i]]
            if (
                len(column) - len(rest) >= 3
                and np.abs(rest - end[i]).min(initial=np.inf) > 2 * _span(rest) > 0
            ):
                found[i] = end[i]
    return None if np.isnan(found).all() else found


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


def _span(ordered: np.ndarray) -> float:
    return ordered[-1] - ordered[0] if len(ordered) else 0.0
