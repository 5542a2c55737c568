"""Compares new rows with those that a model was fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.geometry.base import Assigner
from whichk.prepare.dataset import Dataset, encoded
from whichk.prepare.encoder import Encoder
from whichk.prepare.steps import Standardise, UnitLength
from whichk.prepare.summary import Moments, Summary
from whichk.stored import read_array, require
from whichk.words import figure


@dataclass(frozen=True)
class Baseline:
    """What the fitted rows were like. The first three have an entry for each encoded column."""

    means: np.ndarray
    spreads: np.ndarray
    gaps: np.ndarray  # the share of the rows that lack a value
    shares: np.ndarray  # of the rows, in each cluster
    outliers: float
    rows: int  # that these figures come from

    @classmethod
    def of(cls, rows: Any, assigner: Assigner) -> "Baseline":
        """From a sample of encoded rows. Sparse ones have no figures by column."""
        labels = assigner.assign(rows)
        shares = np.bincount(labels + 1, minlength=len(assigner.centers) + 1)[1:] / max(
            int(np.sum(labels >= 0)), 1
        )
        outliers = float(assigner.membership(rows, labels)[1].mean())
        if not isinstance(rows, np.ndarray):
            return cls(np.empty(0), np.empty(0), np.empty(0), shares, outliers, rows.shape[0])
        moments = Moments.of(rows.astype(np.float64), None)
        return cls(
            moments.means, moments.spreads, 1 - moments.weights / len(rows), shares, outliers, len(rows)
        )

    @classmethod
    def of_dataset(cls, dataset: Dataset, assigner: Assigner) -> "Baseline":
        sample = dataset.sample
        if sample is None:
            return cls.of(dataset.even.X, assigner)
        sample = sample.take(np.flatnonzero(~np.isin(sample.positions, dataset.row_filter.strays)))
        return cls.of(encoded(dataset.encoder, sample).encoded, assigner)

    @classmethod
    def from_dict(cls, document: Any, width: int, k: int) -> "Baseline":
        require(isinstance(document, dict), "baseline")
        sparse = document.get("means") == []
        means, spreads, gaps = (
            np.empty(0) if sparse else read_array(document, key, width)
            for key in ("means", "spreads", "gaps")
        )
        outliers, rows = (read_array(document, key).item() for key in ("outliers", "rows"))
        require(rows >= 1 and (spreads >= 0).all(), "baseline")
        return cls(means, spreads, gaps, read_array(document, "shares", k), outliers, int(rows))


def mismatches(
    values: np.ndarray, encoder: Encoder, centers: np.ndarray, baseline: Baseline | None
) -> list[str]:
    """A sentence for each feature that cannot be what the model was fitted to. `values` is a sample."""
    measures, codes = encoder.blanked(values), encoder.level_codes(values)
    known = baseline if baseline and len(baseline.means) else None
    gaps = known.gaps if known else np.full(encoder.width, 0.3)
    absent = np.isnan(measures).all(axis=0) & _beyond_chance(gaps[: measures.shape[1]], len(values))
    found = [f"{encoder.measures[i]} is empty" for i in np.flatnonzero(absent)]
    end = encoder.n_measures
    for each, own in zip(encoder.categories, codes.T, strict=True):
        end += len(each.texts)
        unknown = gaps[end - 1] + (known.means[end - 1] if known and each.pooled else 0)
        if not ((own >= 0) & (own < len(each.values))).any() and _beyond_chance(unknown, len(values)):
            found.append(f"{each.name} has none of the levels that the model knows")
    if measures.shape[1] and not encoder.step(UnitLength):
        found += _other_units(measures, encoder, centers[:, : encoder.n_measures], known)
    return found


def _beyond_chance(rate: Any, n_rows: int) -> Any:
    return np.maximum(rate, 0.15) ** n_rows < 1e-4


def _other_units(
    measures: np.ndarray, encoder: Encoder, centers: np.ndarray, known: Baseline | None
) -> list[str]:
    """Ordinary rows may all come from one cluster, so a column must lie far from every centre."""
    if known:
        spreads = known.spreads[: centers.shape[1]]
    else:  # a version 1 model shows its spreads only by its scale, or by how far apart its centres are
        spreads = np.full(centers.shape[1], 1 if encoder.step(Standardise) else np.ptp(centers, axis=0).max())
    new, sizes = Summary(measures), Summary(np.where(measures == 0, np.nan, np.abs(measures)))
    shares = known.shares if known else np.full(len(centers), 1 / len(centers))
    within = np.sqrt(np.maximum(spreads**2 - shares @ (centers - shares @ centers) ** 2, 0.16 * spreads**2))
    reach = 3 * within + 20 * spreads / new.counts.clip(1) ** 2  # a row or two may be anywhere
    with np.errstate(over="ignore"):
        low, high = encoder.restore_measures(
            np.array([centers.min(axis=0) - reach, centers.max(axis=0) + reach])
        )
    usual = encoder.restore_measures(centers)
    least, most = np.abs(usual).min(axis=0), np.maximum(-low, high)
    far = (new.quantile(0.5) < low) | (new.quantile(0.5) > high)
    # A change of unit leaves zeros as they are, and may leave the other values within the range.
    enough = (sizes.counts >= 5) & (sizes.counts >= 0.1 * new.counts)
    shrunk = sizes.quantile(0.9) < np.minimum(least / 4, np.abs(usual).max(axis=0) / 15)
    wrong = (spreads > 0) & (far | (enough & (shrunk | (sizes.quantile(0.5) > 10 * most))))
    typical = np.where(far, new.quantile(0.5), sizes.quantile(0.5))
    return [
        f"{encoder.measures[i]} may be in another unit: it is about {figure(typical[i])}, "
        f"and the model's clusters lie from {figure(usual[:, i].min())} to {figure(usual[:, i].max())}"
        for i in np.flatnonzero(wrong)
    ]
