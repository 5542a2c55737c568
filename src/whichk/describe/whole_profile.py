"""Every column of the input by cluster and for all rows, ranked by how much it separates the clusters."""

from collections.abc import Set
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
_OVERALL_ROWS = 20_000  # for the medians of a table whose clusters were sampled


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
    described, left_out = profile.described, profile.dataset.left_out
    own = [] if described.vector else profile.features
    if profile.dataset.sparse:
        own = [profile.features[place] for place in profile.telling_features(_SPARSE_COLUMNS)]
    found = some_columns(profile, {*own, *described.measures, *described.categories, *described.dates}, True)
    shown = {*(each.name for each in found), *(name for each in described.questions for name in each.columns)}
    return found + [ColumnProfile(name, left_out[name], np.nan, []) for name in left_out if name not in shown]


def some_columns(profile: Profile, names: Set[str], exact: bool = False) -> list[ColumnProfile]:
    """Ranked, or in a series' order. `exact` means cost a pass; otherwise they are the members'."""
    described, sparse = profile.described, profile.dataset.sparse
    places = [place for place, name in enumerate(profile.features) if name in names]
    others = [name for name in described.measures if name in names]
    words = _words(profile, places) if sparse and places else []
    found = {each.name: each for each in words + _measures(profile, [] if sparse else places, others, exact)}
    for each in (_category(profile, name) for name in described.categories if name in names):
        found[each.name] = _with_answers(found[each.name], each, described) if each.name in found else each
    found |= {
        each.name: each for each in _dates(profile, [name for name in described.dates if name in names])
    }
    steps = [found.pop(name) for name in profile.features if name in found] if profile.is_series else []
    return steps + sorted(found.values(), key=lambda c: (c.use != OUTCOME, -np.nan_to_num(c.separation)))


def outcome_profile(profile: Profile) -> ColumnProfile | None:
    described = profile.described
    names = (name for name, column in described.columns.items() if column == described.outcome)
    name = described.outcome if described.outcome in described.measures else next(names, None)
    return some_columns(profile, {name}, True)[0] if name else None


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


def _category(profile: Profile, name: str) -> ColumnProfile:
    weights, totals = profile.tally.levels[name], profile.tally.levels[name].sum(axis=1, keepdims=True)
    shares, overall = weights / np.where(totals > 0, totals, np.nan), weights.sum(axis=0) / totals.sum()
    between = profile.shares @ np.nansum((shares - overall) ** 2, axis=1)
    texts = profile.level_texts(name)
    figures = [Figure(text, True, shares[:, i], overall[i]) for i, text in enumerate(texts) if overall[i]]
    return ColumnProfile(name, _use(profile, name), between / (1 - overall @ overall or np.nan), figures)


def _dates(profile: Profile, names: list[str]) -> list[ColumnProfile]:
    """The median days. The dates are read only now, so the table must be at hand and keep its order."""
    dataset, tally, k = profile.dataset, profile.tally, len(profile)
    table = dataset.table
    names = [name for name in names if name not in profile.described.categories]
    if not names or table is None or table.parts.shuffled:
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
        texts = np.array([None if np.isnan(day) else as_date(day) for day in medians], object)
        figures = [Figure("median", False, texts, as_date(overall))]
        found.append(
            ColumnProfile(name, _use(profile, name), between / (own @ offsets**2 or np.nan), figures)
        )
    return found


def _measures(profile: Profile, places: list[int], others: list[str], exact: bool) -> list[ColumnProfile]:
    """The clustered ones at these places, and some `others` that are left out."""
    dataset, tally = profile.dataset, profile.tally
    if not (names := [*(profile.features[place] for place in places), *others]):
        return []
    pick = partial(_numbers, dataset.encoder, places, others)
    values = pick(tally.members)
    origin = np.nan_to_num(np.fmax.reduce(values[:200], initial=np.nan))  # squares of offsets do not cancel
    run = Run(n_jobs=1 if profile.labelled.streamed else dataset.run.n_jobs)
    summed = partial(_sums, pick=pick, origin=origin, k=len(profile), run=run)
    if exact and not tally.is_whole:
        counts, sums, squares = profile.labelled.then(summed).fold(add, dataset.run, "Summing")
    else:
        counts, sums, squares = summed((replace(tally.members, weights=tally.member_weights()), tally.labels))
    counted, counts, sums, squares = counts[:, -1], counts[:, :-1], sums[:, :-1], squares[:, :-1]
    with np.errstate(all="ignore"):
        means, mean = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
        variances = squares.sum(axis=0) / counts.sum(axis=0) - mean**2
        separations = np.nansum(counts * (means - mean) ** 2, axis=0) / counts.sum(axis=0) / variances
        gaps = (1 - counts / counted[:, None]).round(9).clip(0)
    medians = np.hstack([profile.medians(places), profile.member_medians(values[:, len(places) :])])
    rows = tally.members if tally.is_whole else tally.stand_ins(_OVERALL_ROWS)
    median = grouped_medians(pick(rows), np.zeros(len(rows), int), rows.weights, 1)[0]
    # A mean needs as many rows as a median.
    means, mean = np.where(np.isnan(medians), np.nan, means), np.where(np.isnan(median), np.nan, mean)
    found = []
    for j, name in enumerate(names):
        figures = [
            Figure("mean", False, means[:, j] + origin[j], mean[j] + origin[j]),
            Figure("median", False, medians[:, j], median[j]),
        ]
        if gaps[:, j].any():
            figures.append(Figure("(missing)", True, gaps[:, j], profile.shares @ gaps[:, j]))
        found.append(ColumnProfile(name, _use(profile, name), separations[j], figures))
    return found


def _words(profile: Profile, places: list[int]) -> list[ColumnProfile]:
    """The means of some columns of a sparse matrix."""
    members = profile.dataset.encoder.encode(profile.tally.members.features)[:, places]
    means, variances = profile.medians(places), members.toarray().var(axis=0)
    overall, names = profile.shares @ means, [profile.features[place] for place in places]
    between = profile.shares @ (means - overall) ** 2 / np.where(variances > 0, variances, np.inf)
    return [
        ColumnProfile(name, "clustered", min(between[j], 1), [Figure("mean", False, means[:, j], overall[j])])
        for j, name in enumerate(names)
    ]


def _numbers(encoder: Encoder, places: list[int], others: list[str], part: Values) -> np.ndarray:
    own = encoder.blanked(part.features) if places else np.empty((len(part), 0))
    own = own if len(places) == own.shape[1] else own[:, places]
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
