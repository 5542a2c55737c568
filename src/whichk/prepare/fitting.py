"""Fits the encoder. A sample decides its steps; one pass finds strays, gaps and exact moments."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Blank, CenterRows, Globe, Standardise, UnitLength, Weigh
from whichk.prepare.gaps import count_gaps, filled, pick_donors
from whichk.prepare.strays import (
    TINY,
    beyond_gap,
    find_strays,
    largest,
    middle_and_factors,
    squared_distances,
)
from whichk.prepare.summary import Moments, Summary
from whichk.prepare.treatment import Treatment, first_steps
from whichk.prepare.values import Values, joined
from whichk.rows.base import Chunk, check_total_weight, check_weight_values
from whichk.words import count, listing

_FEWEST_DONORS, _DONOR_WORK = 64, 2**30  # many rows with gaps are each compared with fewer donors
_USUAL_SHARE = 0.1
_FAR_ROWS = 64  # more than the search for strays looks at
_ANGULAR_NOTES = {
    "cosine": "Scaled each row to length one, for cosine distance.",
    "correlation": "Compared the rows by their correlation, so that only their shapes count.",
}


@dataclass(frozen=True)
class RowFilter:
    """Which rows the sweep gets, and how their gaps are filled."""

    strays: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    most_gaps: int | None = None  # a row with more is left out; None where there are none to look for
    donors: np.ndarray | None = None
    counted: np.ndarray | slice = field(default_factory=lambda: slice(None))  # one column of each category

    @property
    def keeps_all(self) -> bool:
        return not len(self.strays) and self.most_gaps is None

    def chunk(self, part: Values, start: int) -> Chunk:
        X = part.encoded
        if self.keeps_all:
            return Chunk(X, part.weights, start)
        kept, gappy = self.select(part)
        if self.donors is not None and len(gappy):
            X = X.copy()
            X[gappy] = filled(X[gappy], self.donors)
        if kept.all():
            return Chunk(X, part.weights, start)
        return Chunk(X[kept], None if part.weights is None else part.weights[kept], start)

    def select(self, part: Values) -> tuple[np.ndarray, np.ndarray]:
        """Which rows are fitted, and the numbers of those among them that have gaps."""
        kept = ~np.isin(part.positions, self.strays)
        if self.most_gaps is None:
            return kept, np.empty(0, int)
        gaps = count_gaps(part.encoded[:, self.counted])
        kept &= gaps <= self.most_gaps
        return kept, np.flatnonzero(kept & (gaps > 0))


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    row_filter: RowFilter
    sizes: list[int]  # how many rows of each part pass the filter
    notes: list[str]


def fit_encoder(draft: Draft, sample: Values, treatment: Treatment, run: Run) -> Fitted:
    encoder, standardise, notes = first_steps(draft, sample.features, treatment)
    # An array's NaN is left for the sweep to refuse, unless the user has said what to do with gaps.
    mend_gaps = bool(treatment.gaps or encoder.step(Blank) or encoder.embedder or not draft.is_array)
    measurer, parts = _Measurer(encoder, standardise, mend_gaps, treatment, sample), draft.values
    found: _Measured = parts.then(measurer.measure).fold(measurer.merged, run, "Measuring")
    check_total_weight(found.weight)
    strays, others = measurer.strays(found.far, found.squares, sample)
    notes += _stray_notes(strays)
    if found.moments:
        ordinary = found.far.without(strays)
        moments = found.moments.merged(Moments.of(encoder.transform(ordinary.features), ordinary.weights))
        scales = moments.scales * _damping(others)
        if encoder.step(Globe):  # one scale keeps distances on the globe, and a place counts as two columns
            scales[-3:] = np.linalg.norm(moments.spreads[-3:]) / np.sqrt(2) or 1
        encoder = encoder.then(Standardise(moments.means, scales))
        notes.insert(0, "Standardised each column, so that none outweighs the others by its unit.")
    elif treatment.angular:
        notes.insert(0, _ANGULAR_NOTES[treatment.metric])
    elif not encoder.step(Globe):
        notes += _dominance(encoder.measures, others)
    encoder = _weighted(encoder, draft)
    encoder = encoder.then(CenterRows()) if treatment.metric == "correlation" else encoder
    encoder = encoder.then(UnitLength()) if treatment.angular else encoder

    partial, cells, thin, empty = np.array(found.gaps).T
    notes += _gap_notes(partial.sum(), cells.sum(), thin.sum(), empty.sum(), bool(encoder.categories))
    row_filter, whole_strays = RowFilter(strays), strays
    if partial.any() or thin.any() or empty.any():
        row_filter = RowFilter(strays, measurer.most_gaps, None, encoder.leading_columns)
        gaps = count_gaps(encoder.encode(found.far.features)[:, encoder.leading_columns])
        whole_strays = np.setdiff1d(strays, found.far.positions[gaps > measurer.most_gaps])
    if partial.any():
        wanted = max(_FEWEST_DONORS, _DONOR_WORK // (int(partial.sum()) * encoder.width))
        donors = pick_donors(encoder.encode(sample.without(strays).features))[:wanted]
        row_filter = replace(row_filter, donors=donors)
    sizes = np.array(parts.sizes) - empty - thin - [len(own) for own in parts.within(whole_strays)]
    return Fitted(encoder, row_filter, sizes.tolist(), notes)


def _damping(rows: np.ndarray) -> np.ndarray:
    """Factors on the columns' scales, so that the few rows that differ in a near-constant one are not huge.

    Those rows get the standard scores that they would have if a tenth of the rows differed.
    """
    summary = Summary(rows)
    differing = summary.counts - np.count_nonzero(summary.sorted == summary.quantile(0.5), axis=0)
    return np.sqrt(np.maximum(_USUAL_SHARE * summary.counts / differing.clip(1), 1))


def _weighted(encoder: Encoder, draft: Draft) -> Encoder:
    """The two columns of a place share the larger of their weights."""
    weights = {each.column: each.weight for each in draft.plan if each.weight != 1}
    if weights.keys().isdisjoint(encoder.measures):
        return encoder
    factors = [weights.get(name, 1.0) for name in encoder.measures]
    if globe := encoder.step(Globe):
        pair = [globe.latitude, globe.longitude]
        factors = [*np.delete(factors, pair), *[max(factors[place] for place in pair)] * 3]
    return encoder.then(Weigh(np.array(factors)))


@dataclass(frozen=True)
class _Measured:
    far: Values  # the rows farthest from the middle
    squares: np.ndarray  # their squared distances
    moments: Moments | None  # of all the other rows
    weight: float
    gaps: list[list[Any]]  # for each part: rows to fill, their gaps, rows with too many, and empty rows


class _Measurer:
    """Measures each part against the middle of the sample, and merges what it finds."""

    def __init__(
        self, encoder: Encoder, standardise: bool, mend_gaps: bool, treatment: Treatment, sample: Values
    ) -> None:
        self.encoder, self.mend_gaps, self.most_gaps = encoder, mend_gaps, 0
        rows = encoder.transform(sample.features)
        self.wants_strays = not treatment.keep_strays and not treatment.angular and rows.shape[1] > 0
        self.width = rows.shape[1] + len(encoder.categories)
        with np.errstate(all="ignore"):
            if mend_gaps and treatment.gaps != "skip":
                # A row with under half of the usual values would be mostly made up, and could make a cluster.
                answered = self.width - self._gaps(sample, rows)
                usual = np.median(answered[answered > 0]) if answered.any() else self.width
                self.most_gaps = self.width - int(np.ceil(usual / 2))
            self.units = Summary(rows).spread if standardise else None
            if self.wants_strays:
                self.middle, self.factors = middle_and_factors(rows, self.units)

    def _gaps(self, part: Values, measures: np.ndarray) -> np.ndarray:
        """The features that each row lacks. The array may be empty where none is to be mended."""
        if not self.mend_gaps or not (self.encoder.categories or np.isnan(measures.sum())):
            return np.empty(0, int)
        return count_gaps(measures) + np.count_nonzero(self.encoder.level_codes(part.features) < 0, axis=1)

    def measure(self, part: Values) -> _Measured:
        check_weight_values(part.weights, part.start)
        rows, squares = self.encoder.transform(part.features), np.empty(0)
        with np.errstate(all="ignore"):
            gaps = self._gaps(part, rows)
            if self.wants_strays and len(rows):
                squares = squared_distances(rows, self.middle, self.factors)
                squares = squares if part.weights is None else np.where(part.weights > 0, squares, 0)
        far, partial = largest(squares, _FAR_ROWS), gaps[(gaps > 0) & (gaps <= self.most_gaps)]
        empty = np.count_nonzero(gaps == self.width)
        return _Measured(
            part.take(far),
            squares[far],
            Moments.of(rows, part.weights, without=far) if self.units is not None else None,
            float(len(rows) if part.weights is None else part.weights.sum()),
            [[len(partial), partial.sum(), np.count_nonzero(gaps > self.most_gaps) - empty, empty]],
        )

    def merged(self, one: _Measured, other: _Measured) -> _Measured:
        far, squares = joined([one.far, other.far]), np.concatenate([one.squares, other.squares])
        kept, moments = largest(squares, _FAR_ROWS), None
        if one.moments and other.moments:
            nearer = Moments.of(self.encoder.transform(far.features), far.weights, without=kept)
            moments = one.moments.merged(other.moments).merged(nearer)
        return _Measured(
            far.take(kept), squares[kept], moments, one.weight + other.weight, one.gaps + other.gaps
        )

    def strays(self, far: Values, squares: np.ndarray, sample: Values) -> tuple[np.ndarray, np.ndarray]:
        """Judge the farthest rows among the sample. Gives the strays' positions, and the other rows."""
        unseen = far.without(sample.positions)
        both = joined([sample, unseen]) if len(unseen) else sample
        rows = self.encoder.transform(both.features)
        with np.errstate(all="ignore"):  # most data shows no gap, and is spared a second look
            gap = len(squares) >= 5 and (len(both) < TINY or len(beyond_gap(squares, len(both))))
        found = find_strays(rows, both.weights, self.units) if gap else np.empty(0, int)
        is_refused = np.isinf(rows[found]).any() if self.mend_gaps else not np.isfinite(rows[found]).all()
        if is_refused or not len(found):  # what is not a number is for the sweep to refuse
            return found[:0], rows
        return np.sort(both.positions[found]), np.delete(rows, found, axis=0)


def _stray_notes(strays: np.ndarray) -> list[str]:
    note = (
        f"Set {count(len(strays), 'stray row')} aside, far from all the others "
        f"(row {listing(strays + 1)}, counting from 1), then labelled "
        f"{'it' if len(strays) == 1 else 'each'}; --keep-strays does not."
    )
    return [note] if len(strays) else []


def _gap_notes(partial: int, cells: int, thin: int, empty: int, categories: bool) -> list[str]:
    """For so many rows that are filled in, gaps in those, rows that have too many gaps, and empty rows."""
    notes = []
    if partial and categories:
        unfitted = f" The {thin:,} with the most gaps were left out of the fit." if thin else ""
        notes.append(
            f"Labelled {count(partial + thin, 'row')} with gaps by the values that each has.{unfitted}"
        )
    elif thin:
        notes.append(f"Left {count(thin, 'row')} with gaps out of the fit, then labelled each by its values.")
    if partial and not categories:
        notes.append(f"Imputed {count(cells, 'missing value')} in {count(partial, 'row')} from similar rows.")
    if empty:
        notes.append(f"Left {count(empty, 'row')} with no values unlabelled.")
    return notes


def _dominance(features: list[str], rows: np.ndarray) -> list[str]:
    """A warning if one unscaled column holds nearly all the variance."""
    sample = rows[:: len(rows) // 200 | 1].astype(np.float64)
    if len(features) < 2 or len(sample) < 10:
        return []
    with np.errstate(all="ignore"):
        variances = np.nan_to_num(sample.var(axis=0))
        share = variances.max() / variances.sum()
    if not share > (0.99 if len(features) == 2 else 0.9):
        return []
    return [
        f"{features[variances.argmax()]} holds {share:.1%} of the variance, so it decides the clusters. "
        "If the columns have different units, use --scale standard."
    ]
