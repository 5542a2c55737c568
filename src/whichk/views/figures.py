"""The profile as a page shows it: one figure for each column or level, and how far it is from the usual."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whichk.describe.description import Description
from whichk.describe.profile import Profile, evenly
from whichk.describe.traits import Trait, lifts, short_title
from whichk.describe.whole_profile import ColumnProfile, Figure, outcome_profile, some_columns
from whichk.views.wording import aside, percent
from whichk.words import figure, printable

_FEW_VALUES = 12  # in a column of so few, such as ratings, the mean says more than the median
_FEW_ANSWERS = 7  # a rating in words with so few shows the share of each
_RANKED_ROWS = 5000
_NOTABLE = 0.3  # the tint from which a figure can stand on a cluster's card


@dataclass(frozen=True)
class Line:
    column: str
    figure: str  # "mean", "median" or a level
    is_share: bool
    aside: str  # blank for a column that is clustered
    separation: float
    texts: list[str]  # for each cluster
    overall: str
    tints: np.ndarray  # from -1, far below the overall figure, to 1
    key: str = ""  # to the numbers of a rating in words


class Fact(NamedTuple):
    """Something said of a cluster, with its figure and that of all rows."""

    words: str
    figure: str  # "mean" or "median", or blank for a share
    own: str
    overall: str


class Figures:
    """A tint is a distance in percentiles, so it follows the number shown and no logarithm can bend it."""

    def __init__(self, view: Description) -> None:
        self._profile = view.profile(view.shown)
        self._ranks: dict[str, np.ndarray] = {}

    def lines(self, columns: Iterable[ColumnProfile]) -> list[Line]:
        return [self._line(column, each) for column in columns for each in self._telling(column)]

    def fact(self, profile: Profile, cluster: int, trait: Trait, columns: list[ColumnProfile]) -> Fact:
        """The figure that bears a trait out. That of a measure is from `columns`, as the table's are."""
        title = profile.described.title(trait.column)  # a card has room for all of it
        words = printable(trait.words.replace(short_title(profile.dataset, trait.column), title, 1))
        if trait.levels:
            weights = profile.tally.levels[trait.column]
            meant = weights[:, np.isin(profile.level_texts(trait.column), trait.levels)]
            own, overall = meant[cluster].sum() / weights[cluster].sum(), meant.sum() / weights.sum()
            return Fact(words, "", percent(own), percent(overall))
        column = next(each for each in columns if each.name == trait.column)
        # A cluster that holds most rows has their median too, and then only the mean shows how it differs.
        middles = self._middles(column)
        line = self._line(column, next((each for each in middles if _differs(each, cluster)), middles[0]))
        return Fact(words, line.figure, line.texts[cluster], line.overall)

    def leading(self, profile: Profile, limit: int, left_out: bool = True) -> list[ColumnProfile]:
        """A few columns of the whole profile, at a small part of its cost."""
        names = [each.name for each in profile.dataset.encoder.categories][: 5 * limit]
        names += profile.telling_categories(limit // 2) if left_out else []
        if profile.features and not (profile.described.vector and left_out):
            names += [profile.features[place] for place in profile.features_to_show(limit)]
        return self.foremost(some_columns(profile, set(names)), limit)

    def foremost(self, columns: list[ColumnProfile], limit: int) -> list[ColumnProfile]:
        """The first of these ranked columns, or for a series some from all along it, in its order."""
        if not self._profile.is_series:
            return columns[:limit]
        others = {each.name: each for each in columns}
        steps = [others.pop(name) for name in self._profile.features if name in others]
        return [steps[i] for i in evenly(len(steps), limit)] + list(others.values())[:limit]

    def _telling(self, column: ColumnProfile) -> list[Figure]:
        """The mean or the median, and every share but a flag's no. A long rating or a series has none."""
        middles = self._middles(column)[:1]
        shares = [each for each in column.figures if each.is_share]
        if self._profile.is_series and column.use == "clustered":
            return middles
        if middles and (key := self._profile.described.keys.get(column.name)):
            return middles + shares if len(key) <= _FEW_ANSWERS else middles
        names = [each.name.lower() for each in shares]
        is_flag = names[:2] in (["0", "1"], ["no", "yes"]) and names[2:] in ([], ["(missing)"])
        return middles + (shares[1:] if is_flag else shares)

    def _middles(self, column: ColumnProfile) -> list[Figure]:
        """Its mean and its median, with the one that says more first."""
        middles = [each for each in column.figures if not each.is_share]
        if len(middles) < 2 or len(self._ranked(column.name)[0]) <= _FEW_VALUES:
            return middles
        return middles if (middles[1].by_cluster == middles[1].overall).all() else middles[::-1]

    def _line(self, column: ColumnProfile, each: Figure) -> Line:
        values, overall = each.by_cluster, each.overall
        if isinstance(overall, str):  # a date, which is neither high nor low
            texts, tints = [day or "-" for day in (*values, overall)], np.zeros(len(values))
        else:
            text = percent if each.is_share else _spelling(each, column.use == "year")
            texts = list(map(text, [*values.tolist(), overall]))
            tints = self._tints(column.name, each.is_share, values, overall)
        profile, key = self._profile, ""
        words = profile.described.keys.get(column.name, {})
        spelled_out = len(words) <= _FEW_ANSWERS and any(other.is_share for other in column.figures)
        if words and not each.is_share and not spelled_out:
            key = " … ".join(f"{level:g} = {words[level]}" for level in (min(words), max(words)))
        return Line(
            printable(profile.described.title(column.name)),
            printable(each.name),
            each.is_share,
            aside(column.use),
            column.separation,
            texts[:-1],
            texts[-1],
            np.nan_to_num(tints).clip(-1, 1),
            printable(key),
        )

    def _tints(self, name: str, is_share: bool, values: np.ndarray, overall: float) -> np.ndarray:
        if is_share:
            return lifts(values, overall) / 1.6
        if self._profile.dataset.sparse:
            return (values - overall) / (np.abs(values - overall).max() or 1)
        ranked = self._ranked(name)
        return 2 * (np.interp(values, *ranked) - np.interp(overall, *ranked))

    def _ranked(self, name: str) -> np.ndarray:
        """A column's distinct values, and the share of the rows below the middle of each."""
        if name not in self._ranks:
            columns, weights = self._rows
            known = ~np.isnan(columns[name])
            values, places = np.unique(columns[name][known], return_inverse=True)
            shares = np.bincount(places, weights[known]) / (weights[known].sum() or 1)
            ranks = [values, shares.cumsum() - shares / 2]
            self._ranks[name] = np.array(ranks) if len(values) else np.full((2, 1), np.nan)
        return self._ranks[name]

    @cached_property
    def _rows(self) -> tuple[dict[str, np.ndarray], np.ndarray]:
        rows, encoder = self._profile.tally.stand_ins(_RANKED_ROWS), self._profile.dataset.encoder
        own = dict(zip(self._profile.features, encoder.blanked(rows.features).T, strict=True))
        return {**rows.others, **own}, np.asarray(rows.weights)


def outcome_line(profile: Profile) -> tuple[str, str, list[str]] | None:
    """Its words, the kind of its figure, and that figure for each cluster and then for all rows.

    It is the mean of a measure, or the share of the level that differs most. Of two, that is the rarer.
    """
    if (column := outcome_profile(profile)) is None or not column.figures:
        return None
    title, line = printable(profile.described.title(column.name)), column.figures[0]
    if line.is_share:
        line = max(column.figures, key=lambda own: (np.nanstd(own.by_cluster).round(9), -float(own.overall)))
    figures = np.append(line.by_cluster, line.overall)
    if line.is_share:
        return f"{title}: {printable(line.name)}", "", list(map(percent, figures))
    return title, line.name, list(map(_spelling(line, False), figures))


def facts(lines: list[Line], k: int, limit: int) -> list[list[Fact]]:
    """For each cluster, the few lines that set it apart most, each from another column."""
    found = []
    for cluster, ranked in enumerate(_rankings(lines, k)):
        by_column: dict[str, Fact] = {}
        for line in (lines[place] for place in ranked[: 4 * limit]):
            words, name = (
                (f"{line.column}: {line.figure}", "") if line.is_share else (line.column, line.figure)
            )
            if _standing_out(line)[cluster] >= _NOTABLE:
                by_column.setdefault(line.column, Fact(words, name, line.texts[cluster], line.overall))
        found.append(list(by_column.values())[:limit])
    return found


def in_turns(lines: list[Line], k: int, limit: int) -> list[Line]:
    """Each cluster in turn picks the line that sets it apart most, so that none goes undescribed."""
    picks = _rankings(lines, k).T.ravel().tolist()
    return [lines[place] for place in sorted(list(dict.fromkeys(picks))[:limit])]


def _rankings(lines: list[Line], k: int) -> np.ndarray:
    """For each cluster, the places of the lines, with those that set it apart most first."""
    merits = [_standing_out(line) * (0.5 + np.nan_to_num(line.separation)) for line in lines]
    return np.argsort(-np.reshape(merits, (-1, k)).T, axis=1, kind="stable")


def _standing_out(line: Line) -> np.ndarray:
    """An answer marks the clusters that give it, and a measure those at either end."""
    return line.tints.clip(0) if line.is_share else np.abs(line.tints)


def _differs(middle: Figure, cluster: int) -> bool:
    offsets = np.abs(middle.by_cluster - middle.overall)
    return bool(offsets[cluster] > 0.02 * np.fmax.reduce(offsets))


def _spelling(each: Figure, is_year: bool) -> Callable[[float], str]:
    """The means of one line all get the decimals that give its largest three digits."""
    largest = np.fmax.reduce(np.abs(each.by_cluster), initial=0)
    if not is_year and (each.name != "mean" or not 1e-4 < largest < 1000):
        return figure
    decimals = 0 if is_year else 2 - int(np.floor(np.log10(largest)))
    return lambda value: f"{value:z.{decimals}f}" if not np.isnan(value) else figure(value)
