"""The clusters at one k, as the parts of a page."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from html import escape
from math import isfinite
from typing import Any

import numpy as np
from markupsafe import Markup

from whichk.describe.branches import grow
from whichk.describe.description import Description
from whichk.describe.profile import TOO_FEW, Profile
from whichk.describe.refits import firmness
from whichk.describe.whole_profile import ColumnProfile, some_columns, whole_profile
from whichk.io.levels import FEWEST_ROWS
from whichk.views import wording
from whichk.views.figures import Fact, Figures, Line, facts, outcome_line
from whichk.views.markup import macros
from whichk.views.profile_table import ProfileTable
from whichk.words import printable, shorten

_FEW = 12  # clusters, for which a card has room for figures and a tree is short
_FACTS = 3
_LEADING_COLUMNS, _MOST_COLUMNS = 12, 200
_TINTS = 6  # steps on each side of the overall figure


@dataclass(frozen=True)
class Card:
    number: int
    name: str  # blank where it has none
    colour: str
    size: str
    share: float
    phrase: str
    described: bool  # it is large enough to give no row away
    examples: list[str]
    stability: float | None

    @property
    def title(self) -> str:
        return wording.cluster_title(self.number, self.name)

    @property
    def firmness(self) -> str:
        return "" if self.stability is None else firmness(self.stability)


def cards(
    view: Description, profile: Profile, members: bool, stability: np.ndarray | None = None
) -> list[Card]:
    """In the order in which they are shown."""
    k, found = len(profile), []
    colours, names = view.colours(k), view.names(k)
    for i in profile.order:
        described = bool(members or profile.tally.sizes[i] >= FEWEST_ROWS)
        examples = profile.examples[i] if members and k > 1 and view.is_whole(k) else []
        found.append(
            Card(
                i,
                names[i],
                colours[i],
                wording.size(view, k, profile.tally.weights[i]),
                float(profile.shares[i]),
                printable(profile.phrases[i]) if described else TOO_FEW,
                described,
                [printable(shorten(each, 140)) for each in examples],
                None if stability is None or k == 1 else float(stability[i]),
            )
        )
    return found


@dataclass
class Groups:
    view: Description
    figures: Figures
    k: int
    members: bool
    whole: bool  # every column is profiled
    measured: bool  # so is the stability, which costs ten refits

    @cached_property
    def profile(self) -> Profile:
        return self.view.profile(self.k)

    @cached_property
    def cards(self) -> list[Card]:
        return cards(self.view, self.profile, self.members, self._stability)

    def list_html(self) -> str:
        said = [(*self._said(card), self._outcome(card)) for card in self.cards]
        note = wording.groups_note(self.view, any(found or outcome for _, found, outcome in said))
        return macros("groups.html").cards(zip(self.cards, said, strict=True), note, self.k > _FEW)

    def table_html(self) -> str:
        described, order = self.profile.described, self.profile.order
        shown = len({line.column for line in self._lines})
        own = [] if described.vector else self.profile.features
        total = len({*own, *described.measures, *described.categories})
        note = wording.profile_note(self.view, shown, total, not self.view.is_whole(self.k), self._exported)
        hidden = [not card.described for card in self.cards]
        starts = [
            f'<td data-n="{card.number}"' + (f' data-title="{escape(card.name)}"' if card.name else "")
            for card in self.cards
        ]
        rows = []
        for line in self._lines:
            tints = np.where(hidden, 0, (_TINTS * line.tints[order]).round().astype(int)).tolist()
            texts = ["-" if hide else line.texts[i] for i, hide in zip(order, hidden, strict=True)]
            rows.append((line, _cells(starts, texts, tints)))
        sizes = [self.view.size(weight) for weight in self.profile.tally.weights[order]]
        sizes.append(self.view.size(self.profile.tally.weights.sum()))
        return macros("groups.html").table(self.cards, wording.size_heading(self.view), sizes, rows, note)

    def firmness_html(self, arbitrary: bool, otherwise: str) -> str:
        result, sweep, notes = self.view.result, self.view.sweep, []
        if self.k > 1 and result.fitted is result.round and sweep.total_inertia:
            notes.append(wording.explained(1 - sweep.fits[self.k].inertia / sweep.total_inertia))
        if self.measured and self.k + 1 in sweep.fits and sweep.fits[self.k].inertia > 0:
            notes.append(printable(str(result.split_at(self.k) or "")))
        lead = otherwise
        if self._stability is not None:
            lead = wording.firmness_note(self._stability.tolist(), arbitrary)
        return macros("groups.html").firmness([card for card in self.cards if card.firmness], lead, notes)

    def tree_html(self, otherwise: str | None) -> str:
        """The tree that --tree writes, unless there is a sentence to stand in for it."""
        parts = macros("groups.html")
        otherwise = wording.ONE_GROUP if self.k == 1 else wording.NO_TREE if self.k > _FEW else otherwise
        if otherwise:
            return parts.tree(None, {}, otherwise)
        try:
            branches = grow(self.view.result.profile_at(self.k))
        except ValueError as error:  # there are texts, or too few rows
            return parts.tree(None, {}, str(error))
        by_number = {card.number: card for card in self.cards}
        return parts.tree(branches.root, by_number, wording.tree_note(self.view, branches.fidelity))

    def download(self) -> dict[str, Any] | None:
        """The file that --profile writes. The script heads it with the clusters' names."""
        if not self._exported:
            return None
        unnamed = copy(self.profile)
        unnamed.names = ()
        stability = np.full(self.k, np.nan) if self._stability is None else self._stability
        table = ProfileTable(unnamed, self._columns, stability, self.members)
        return {
            "file": f"profile-k{self.k}.csv",
            "header": table.header,
            "body": table.as_csv().partition("\n")[2],
        }

    def series(self, steps: np.ndarray) -> list[list[float | None] | None]:
        """Each cluster's medians at these places."""
        described = {card.number for card in self.cards if card.described}
        return [
            [float(f"{value:.5g}") if isfinite(value) else None for value in medians]
            if i in described
            else None
            for i, medians in enumerate(self.profile.medians(steps).tolist())
        ]

    def _said(self, card: Card) -> tuple[str, list[Fact]]:
        """Its traits with their figures, or where it has none its phrase and what other columns say."""
        traits = self.profile.traits[card.number]
        if self.k > _FEW or not card.described or self.view.is_series:
            return card.phrase, []
        if not traits:
            return card.phrase, self._other_facts[card.number]
        return "", [self.figures.fact(self.profile, card.number, each, self._for_traits) for each in traits]

    def _outcome(self, card: Card) -> Fact | None:
        if not (self._outcome_line and card.described):
            return None
        words, kind, texts = self._outcome_line
        return Fact(words, kind, texts[card.number], texts[-1])

    @cached_property
    def _outcome_line(self) -> tuple[str, str, list[str]] | None:
        return outcome_line(self.profile) if 1 < self.k <= _FEW else None

    @cached_property
    def _other_facts(self) -> list[list[Fact]]:
        return facts([line for line in self._lines if line.aside == wording.NOT_CLUSTERED], self.k, _FACTS)

    @cached_property
    def _stability(self) -> np.ndarray | None:
        return self.view.result.stability_at(self.k) if self.measured or self.k == 1 else None

    @property
    def _exported(self) -> bool:
        return self.whole and self.view.is_whole(self.k)

    @cached_property
    def _columns(self) -> list[ColumnProfile]:
        if self.whole:
            return whole_profile(self.profile)
        return self.figures.leading(self.profile, _LEADING_COLUMNS)

    @cached_property
    def _for_traits(self) -> list[ColumnProfile]:
        named = {each.column for own in self.profile.traits for each in own if not each.levels}
        return self._columns + some_columns(self.profile, named - {each.name for each in self._columns})

    @cached_property
    def _lines(self) -> list[Line]:
        return self.figures.lines(self.figures.foremost(self._columns, _MOST_COLUMNS))


def _cells(starts: list[str], texts: list[str], tints: list[int]) -> Markup:
    """A template would take several times as long over these, of which a page has tens of thousands."""
    cells = zip(starts, texts, tints, strict=True)
    return Markup("".join(f'{start} class="t{tint}">{escape(text)}</td>' for start, text, tint in cells))
