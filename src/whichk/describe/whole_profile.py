"""Every column of the input by cluster and for all rows, ranked by how much it separates the clusters."""

from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.describe.medians import grouped_medians
from whichk.describe.profile import Profile
from whichk.io.dates import as_date, days_at
from whichk.prepare.described import Described
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.plan import OUTCOME
from whichk.prepare.values import Values

_BLOCK_CELLS = 1 << 17
_SPARSE_COLUMNS = 200


@dataclass(frozen=True)
class Figure:
    name: str  # "mean", "median", or a level of a category
    is_share: bool
    by_cluster: np.ndarray  # of numbers, or of dates as text
    overall: float | str

    @property
    def index(self) -> np.ndarray:
        """Each cluster's figure, where that of all rows is 100. It is NaN where a ratio means nothing."""
        if isinstance(self.overall, str):
            return np.full(len(self.by_cluster), np.nan)
        meaningful = self.overall > 0 and not (self.by_cluster < 0).any()
        return 100 * self.by_cluster / (self.overall if meaningful else np.nan)


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    use: str  # "clustered", or why it was left out
    separation: float  # the share of its variation that lies between the clusters
    figures: list[Figure]  # none for a column such as an id


def whole_profile(profile: Profile) -> list[ColumnProfile]:
    """The elements of a vector say nothing one by one, so they are left out."""
    described = profile.described
    words = _words(profile) if profile.dataset.sparse else []
    clustered = not (described.vector or profile.dataset.sparse)
    measures = {each.name: each for each in (*words, *_measures(profile, clustered))}
    found = dict(measures)
    for each in (category_profile(profile, name) for name in described.categories):
        found[each.name] = (
            _with_answers(measures[each.name], each, described) if each.name in measures else each
        )
    found |= {each.name: each for each in _dates(profile)}
    shown = {*found, *(name for each in described.questions for name in each.columns)}
    left_out = profile.dataset.left_out
    rest = [ColumnProfile(name, left_out[name], np.nan, []) for name in left_out if name not in shown]
    steps = [found.pop(name) for name in profile.features if name in found] if profile.is_series else []
    ranked = sorted(found.values(), key=lambda each: (each.use != OUTCOME, -np.nan_to_num(each.separation)))
    return steps + ranked + rest


def outcome_profile(profile: Profile) -> ColumnProfile | None:
    described = profile.described
    if described.outcome in described.measures:
        return next(each for each in _measures(profile, False) if each.name == described.outcome)
    names = (name for name, column in described.columns.items() if column == described.outcome)
    return next((category_profile(profile, name) for name in names), None)


def _use(profile: Profile, name: str) -> str:
    return profile.dataset.left_out.get(profile.described.columns.get(name, name), "clustered")


def _with_answers(rating: ColumnProfile, answers: ColumnProfile, described: Described) -> ColumnProfile:
    """The mean and the median, and then each answer's share under its number, which is their key."""
    numbers = {text: f"{value:g}" for value, text in described.keys[rating.name].items()}
    shares = [
        replace(each, name=f"{numbers[each.name]} = {each.name}")
        if each.name in numbers and not each.name.startswith(numbers[each.name])
        else each
        for each in answers.figures
    ]
    return replace(rating, figures=[*(each for each in rating.figures if not each.is_share), *shares])


def category_profile(profile: Profile, name: str) -> ColumnProfile:
    weights, totals = profile.tally.levels[name], profile.tally.levels[name].sum(axis=1, keepdims=True)
    shares, overall = weights / np.where(totals > 0, totals, np.nan), weights.sum(axis=0) / totals.sum()
    between = profile.shares @ np.nansum((shares - overall) ** 2, axis=1)
    texts = profile.level_texts(name)
    figures = [Figure(text, True, shares[:, i], overall[i]) for i, text in enumerate(texts) if overall[i]]
    return ColumnProfile(name, _use(profile, name), between / (1 - overall @ overall or np.nan), figures)


def _dates(profile: Profile) -> list[ColumnProfile]:
    """The median days. The dates are read only now, so the table must be at hand and keep its order."""
    dataset, tally, k = profile.dataset, profile.tally, len(profile)
    table = dataset.table
    names = [name for name in profile.described.dates if name not in profile.described.categories]
    if not names or table is None or getattr(table.parts, "shuffled", False):
        return []
    from whichk.io.joining import as_sql

    weights, rows, found = tally.member_weights(), tally.members.positions, []
    for name in names:
        try:
            if (key := (name, rows.tobytes())) not in dataset.days:  # a report asks again at every k
                dataset.days[key] = days_at(as_sql(table), name, rows)
            days = dataset.days[key]
        except ValueError:  # times of day, durations, or days that cannot be told from months
            continue
        medians = grouped_medians(days[:, None], tally.labels, weights, k)[:, 0]
        if np.isnan(overall := grouped_medians(days[:, None], 0 * tally.labels, weights, 1)[0, 0]):
            continue
        days, labels, own = (each[~np.isnan(days)] for each in (days, tally.labels, weights))
        offsets, totals = days - np.average(days, weights=own), np.bincount(labels, own, k)
        between = (np.bincount(labels, own * offsets, k) ** 2 / np.where(totals > 0, totals, 1)).sum()
        texts = np.array([as_date(day) if day == day else None for day in medians], object)
        figures = [Figure("median", False, texts, as_date(overall))]
        found.append(
            ColumnProfile(name, _use(profile, name), between / (own @ offsets**2 or np.nan), figures)
        )
    return found


def _measures(profile: Profile, clustered: bool) -> list[ColumnProfile]:
    """Those that are left out, and perhaps those that are `clustered`."""
    dataset, k, members = profile.dataset, len(profile), profile.tally.members
    own, others = profile.features if clustered else [], list(dataset.described.measures)
    if not (names := [*own, *others]):
        return []
    pick = partial(_numbers, dataset.encoder if own else None, others)
    origin = np.nan_to_num(
        np.fmax.reduce(pick(members)[:200], initial=np.nan)
    )  # squares of offsets do not cancel
    run = Run(n_jobs=1 if profile.labelled.streamed else dataset.run.n_jobs)
    counts, sums, squares = profile.labelled.then(
        partial(_sums, pick=pick, origin=origin, k=k, run=run)
    ).fold(add, dataset.run, "Summing")
    counted, counts, sums, squares = counts[:, -1], counts[:, :-1], sums[:, :-1], squares[:, :-1]
    with np.errstate(all="ignore"):
        means, mean = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
        variances = squares.sum(axis=0) / counts.sum(axis=0) - mean**2
        separations = np.nansum(counts * (means - mean) ** 2, axis=0) / counts.sum(axis=0) / variances
        gaps = (1 - counts / counted[:, None]).round(9).clip(0)
    medians = np.hstack([profile.medians(slice(len(own))), profile.other_medians])
    median = profile.overall_medians(pick)
    # A mean needs as many rows as a median.
    means, mean = np.where(np.isnan(medians), np.nan, means), np.where(np.isnan(median), np.nan, mean)
    return [
        ColumnProfile(
            name,
            _use(profile, name),
            separations[j],
            [
                Figure("mean", False, means[:, j] + origin[j], mean[j] + origin[j]),
                Figure("median", False, medians[:, j], median[j]),
                *(
                    [Figure("(missing)", True, gaps[:, j], profile.shares @ gaps[:, j])]
                    if gaps[:, j].any()
                    else []
                ),
            ],
        )
        for j, name in enumerate(names)
    ]


def _words(profile: Profile) -> list[ColumnProfile]:
    """Of a sparse matrix, the means of the columns that differ most."""
    columns = profile.telling_features(_SPARSE_COLUMNS)
    means, members = (
        profile.medians(columns),
        profile.dataset.encoder.encode(profile.tally.members.features)[:, columns],
    )
    overall, variances = profile.shares @ means, members.toarray().var(axis=0)
    between = profile.shares @ (means - overall) ** 2
    return [
        ColumnProfile(
            profile.features[i],
            "clustered",
            min(between[j] / (variances[j] or np.inf), 1),
            [Figure("mean", False, means[:, j], overall[j])],
        )
        for j, i in enumerate(columns)
    ]


def _numbers(encoder: Encoder | None, others: list[str], part: Values) -> np.ndarray:
    own = encoder.blanked(part.features) if encoder else np.empty((len(part), 0))
    return np.column_stack([own, *(part.others[name] for name in others)]) if others else own


@one_blas_thread()
def _sums(pair: tuple[Values, np.ndarray], pick: partial, origin: np.ndarray, k: int, run: Run) -> np.ndarray:
    """For each cluster and column: the weight of the rows that have a value, their sum, and their squares.

    A last column has the weight of all the rows.
    """
    (part, labels), values = pair, pick(pair[0])
    size = max(1, _BLOCK_CELLS // max(k, len(origin)))

    def block(start: int) -> np.ndarray:
        rows, sums = slice(start, start + size), np.zeros((3, k, len(origin) + 1))
        belongs = (labels[rows] == np.arange(k)[:, None]).astype(np.float64)
        if part.weights is not None:
            belongs *= part.weights[rows]
        offsets = np.subtract(values[rows], origin, dtype=np.float64)
        sums[0] = belongs.sum(axis=1, keepdims=True)
        if np.isnan(offsets.min()):
            sums[0, :, :-1], offsets = belongs @ ~np.isnan(offsets), np.nan_to_num(offsets)
        sums[1, :, :-1] = belongs @ offsets
        sums[2, :, :-1] = belongs @ np.square(offsets, out=offsets)
        return sums

    return sum(run.map(block, range(0, len(values), size)), np.zeros((3, k, len(origin) + 1)))
