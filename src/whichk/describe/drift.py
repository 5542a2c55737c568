"""Compares new rows with those that a model was fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from whichk.geometry.base import Assigner, cluster_weights
from whichk.prepare.dataset import Dataset, encoded
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Globe, Standardise, UnitLength
from whichk.prepare.roles.codes import is_code
from whichk.prepare.summary import Moments, Summary
from whichk.stored import read_array, require
from whichk.words import figure

_SURE = 4  # standard errors
_MOST_COLUMNS = 50
_FEWEST_CODED = 2  # rows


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
        sizes = cluster_weights(labels, None, len(assigner.centers))
        shares = sizes / max(sizes.sum(), 1)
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
    if _is_opaque(encoder):
        return []
    absent = np.isnan(measures).all(axis=0) & _beyond_chance(gaps[_encoded_places(encoder)], len(values))
    found = [f"{encoder.measures[i]} is empty" for i in np.flatnonzero(absent)]
    end = encoder.n_measures
    for each, own in zip(encoder.categories, codes.T, strict=True):
        end += len(each.texts)
        unknown = gaps[end - 1] + (known.means[end - 1] / each.weight if known and each.pooled else 0)
        if not ((own >= 0) & (own < len(each.values))).any() and _beyond_chance(unknown, len(values)):
            found.append(f"{each.name} has none of the levels that the model knows")
    if measures.shape[1] and not encoder.step(UnitLength):
        found += _misplaced(measures, encoder, centers[:, : encoder.n_measures], known)
    return found


def drift(old: Baseline | None, new: Baseline, encoder: Encoder, names: Sequence[str]) -> dict[str, str]:
    """What has changed by more than chance, and enough to matter. A version 1 model knows only its scale."""
    if old is None and (not encoder.step(Standardise) or encoder.step(UnitLength)):
        return {}
    unknown = np.full(encoder.width, np.nan)
    old = old or Baseline(
        np.zeros(encoder.width), np.ones(encoder.width), unknown, new.shares, np.nan, 10_000
    )
    error = np.sqrt(1 / old.rows + 1 / new.rows)

    def moved(before: Any, after: Any, least: float) -> Any:
        """Of shares."""
        pooled = (before * old.rows + after * new.rows) / (old.rows + new.rows)
        return np.abs(after - before) > np.maximum(
            least, _SURE * error * np.sqrt(pooled * (1 - pooled).clip(0)) + 1 / new.rows
        )

    found = _moved_measures(old, new, encoder, error) if len(old.means) and len(new.means) else {}
    start = encoder.n_measures
    for each in encoder.categories:
        block, start = slice(start, start + len(each.texts)), start + len(each.texts)
        before, after = old.means[block] / each.weight, new.means[block] / each.weight
        if moved(before, after, 0.1).any():
            found[each.name] = _largest_change(each.texts, before, after)
    if len(old.gaps) and len(new.gaps) and not _is_opaque(encoder):
        for i in np.flatnonzero(moved(old.gaps, new.gaps, 0.1)):
            found[encoder.column_names[i]] = (
                f"missing or unknown in {new.gaps[i]:.0%} of the rows, against {old.gaps[i]:.0%}"
            )
    found = dict(islice(found.items(), _MOST_COLUMNS))
    if moved(old.shares, new.shares, 0.05).any():
        found["cluster"] = _largest_change(
            names or [f"cluster {i}" for i in range(len(old.shares))], old.shares, new.shares
        )
    if moved(np.float64(old.outliers), new.outliers, 0.02) and new.outliers > old.outliers:
        found["outliers"] = (
            f"{new.outliers:.0%} of the rows are far from every cluster, against {old.outliers:.0%}"
        )
    return found


def _moved_measures(old: Baseline, new: Baseline, encoder: Encoder, error: float) -> dict[str, str]:
    if _is_opaque(encoder):
        return {}
    m, names = encoder.n_measures, encoder.column_names
    with np.errstate(all="ignore"):
        shifts = np.nan_to_num((new.means - old.means)[:m] / np.maximum(old.spreads, new.spreads)[:m]) * (
            new.gaps[:m] < 1
        )
        growths = np.nan_to_num(new.spreads[:m] / old.spreads[:m], nan=1, posinf=1)
    found = {}
    for i in np.flatnonzero((new.rows >= 200) & (new.gaps[:m] < 0.5) & ((growths > 2) | (growths < 0.5))):
        found[names[i]] = f"its spread is {growths[i]:.2g} times what it was"
    before, after = encoder.restore_measures(np.array([old.means, new.means]))
    for i in np.flatnonzero(np.abs(shifts) > max(0.25, _SURE * error)):
        found[names[i]] = f"{'up' if shifts[i] > 0 else 'down'} by {abs(shifts[i]):.1f} standard deviations"
        if not (encoder.step(Globe) or encoder.step(UnitLength)):
            found[names[i]] += f", from about {figure(before[i])} to {figure(after[i])}"
    return found


def _largest_change(texts: Sequence[str], before: np.ndarray, after: np.ndarray) -> str:
    i = int(np.abs(after - before).argmax())
    return f"{texts[i]} has {after[i]:.0%} of the rows, against {before[i]:.0%}"


def _beyond_chance(rate: Any, n_rows: int) -> Any:
    return np.maximum(rate, 0.15) ** n_rows < 1e-4


def _is_opaque(encoder: Encoder) -> bool:
    """Whether its features are an embedding of its own, one element of which means nothing."""
    return bool(encoder.embedder or (encoder.genes and encoder.genes.loadings is not None))


def _encoded_places(encoder: Encoder) -> np.ndarray:
    """The encoded column of each measure. A latitude and a longitude share the last."""
    pair = [globe.latitude, globe.longitude] if (globe := encoder.step(Globe)) else []
    others = ~np.isin(np.arange(len(encoder.measures)), pair)
    return np.where(others, np.cumsum(others) - 1, encoder.n_measures - 1)


def _misplaced(
    measures: np.ndarray, encoder: Encoder, centers: np.ndarray, known: Baseline | None
) -> list[str]:
    """Other units and new codes. Rows may all come from one cluster, so far means far from every centre."""
    if known:
        spreads = known.spreads[: centers.shape[1]]
    else:  # a version 1 model shows its spreads only by its scale, or by how far apart its centres are
        spreads = np.full(centers.shape[1], 1 if encoder.step(Standardise) else np.ptp(centers, axis=0).max())
    new, sizes = Summary(measures), Summary(np.where(measures == 0, np.nan, np.abs(measures)))
    shares = known.shares if known else np.full(len(centers), 1 / len(centers))
    within = np.sqrt(np.maximum(spreads**2 - shares @ (centers - shares @ centers) ** 2, 0.16 * spreads**2))
    places, counts = _encoded_places(encoder), np.ones(centers.shape[1])
    counts[places] = new.counts.clip(1)
    reach = 3 * within + 20 * spreads / counts**2  # a row or two may be anywhere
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
    judged = (spreads[places] > 0) & ((places < encoder.n_measures - 1) | (not encoder.step(Globe)))
    wrong = judged & (far | (enough & (shrunk | (sizes.quantile(0.5) > 10 * most))))
    typical = np.where(far, new.quantile(0.5), sizes.quantile(0.5))
    return [
        f"{encoder.measures[i]} may be in another unit: it is about {figure(typical[i])}, "
        f"and the model's clusters lie from {figure(usual[:, i].min())} to {figure(usual[:, i].max())}"
        for i in np.flatnonzero(wrong)
    ] + [
        f"{encoder.measures[i]} holds {code:.0f}, which looks like a new code for no answer"
        for i in np.flatnonzero(judged & ~wrong)
        for code in _new_codes(measures[:, i], low[i], high[i])
    ]


def _new_codes(values: np.ndarray, low: float, high: float) -> list[float]:
    """Numbers such as 99 or -999 that repeat, far from the model's range and from all the other values."""
    beyond, rows = np.unique_counts(values[(values < 2 * low - high) | (values > 2 * high - low)])
    codes = [value for value in beyond[rows >= _FEWEST_CODED].tolist() if is_code(abs(value))]
    return codes if 2 * rows[np.isin(beyond, codes)].sum() > rows.sum() else []
