"""All that the report or the widget can show. Python writes each part, and the script picks among them."""

import base64
import json
import zlib
from collections.abc import Callable
from functools import cached_property
from math import isfinite, isnan
from typing import Any

import numpy as np

from whichk.describe.answers import Answer, by_rule_and_range
from whichk.describe.colours import ink_on
from whichk.describe.command import Command, holds_share
from whichk.describe.comparison import compare
from whichk.describe.description import WHOLE_ROWS, Description
from whichk.describe.findings import Findings
from whichk.describe.flags import in_python
from whichk.describe.profile import evenly
from whichk.describe.refits import firmness
from whichk.io.formulas import FORMULA
from whichk.rules.table import DEFAULT
from whichk.stored import plain
from whichk.views import headings, wording
from whichk.views.figures import Figures
from whichk.views.groups import Groups
from whichk.views.markup import macros
from whichk.views.plan_table import treatments
from whichk.words import figure, public

_GRID = 500  # points are rounded to this many steps across the plot
_LINE_VALUES = 150_000  # for the lines of a series, over every cluster at every k
_HELD, _NEAR = 12, 2  # a page holds the groups at each k up to the first, and so near the k that it opens at
# The whole profile is held at each k, from the smallest up, until the figures or the cells read pass these.
_FIGURES, _CELLS = 40_000, 1_700_000


def key_of(result: Findings, k: int) -> str:
    """Under which the page keeps these clusters and their names."""
    return f"{edited.start}e" if (edited := result.edited_at(k)) else str(k)


class Page:
    """With a `k`, it starts in Manual mode. A `live` page has Python at hand to measure more.

    Edited clusters stand in for those at the k that they started from, in Manual mode only.
    """

    def __init__(
        self,
        result: Findings,
        k: int | None,
        members: bool,
        command: Callable[[Findings, int], Command | None],
        *,
        live: bool = False,
    ) -> None:
        self.first = Description(result, range(1, result.reach + 1), k, coarse=not (members or live))
        self.view = self.first.unedited
        result = self.view.result
        self.ks = self.view.sweep.ks.tolist()
        self.answers = by_rule_and_range(result, self.view.sweep)
        self.start: dict[str, Any] = {
            "mode": "manual" if k else "auto",
            "rule": result.method,
            "max_k": int(result.sweep.ks[-1]),
            "k": self.view.shown if k else result.k,
        }
        self._result, self._members, self._command, self._live = result, members, command, live
        self._figures, self._parts = Figures(self.view), macros("page.html")
        self._compared = compare(result)

    @cached_property
    def data(self) -> dict[str, Any]:
        """Each `slots` maps a part of the page to its HTML."""
        view, first, tops = self.view, self.first, sorted(set().union(*self.answers.values()))
        measured = {view.shown} if self._live else {view.shown, *(each["k"] for each in self._compared)}
        clusters = {
            str(k): self.clusters(view, k, k in measured) if k in self.held else self._lacking(k)
            for k in self.ks
        }
        if first is not view:
            clusters[key_of(first.result, first.shown)] = self.clusters(first, first.shown, True)
        return {
            "start": self.start,
            "words": wording.LABELS,
            "formula": FORMULA,
            "names": {key_of(first.result, k): first.names(k)} if (k := len(first.result.names)) else {},
            "ks": self.ks,
            "offered": self.ks if self._live else self.held,
            "inertia": plain(view.sweep.inertia),
            "log": view.needs_log(view.shown),
            "hints": {rule: wording.about_rule(rule, len(cuts) == 1) for rule, cuts in self.answers.items()},
            "answers": {
                rule: {top: self._answer(rule, top, each) for top, each in cuts.items()}
                for rule, cuts in self.answers.items()
            },
            "votes": {top: self._votes(top) for top in tops},
            "plane": self._plane(),
            "steps": [view.features[i] for i in self._steps],
            "clusters": clusters,
        }

    def packed(self) -> str:
        return base64.b64encode(
            zlib.compress(json.dumps(self.data, separators=(",", ":")).encode(), 3)
        ).decode()

    def article(self) -> str:
        """The page as it starts, which is all that a reader without JavaScript sees."""
        view, start, result = self.first, self.start, self.first.result
        clusters = self.data["clusters"][key_of(result, view.shown)]
        slots = self.data["answers"][start["rule"]][start["max_k"]]["slots"] | clusters["slots"]
        slots |= {"votes": self.data["votes"][start["max_k"]]}
        slots |= {"heading": clusters["heading"]} if start["mode"] == "manual" else {}
        elsewhere = (*result.choice.notes, *result.doubts, result.left_out_note)
        notes = [each for each in result.shell_notes if each not in elsewhere]
        notes = [*wording.used(view), *map(self._quoted, notes)]
        command = self._command(result, view.shown)
        return self._parts.article(
            view.data,
            slots,
            list(map(self._quoted, result.doubts)),
            self._counts(),
            notes,
            treatments(result.dataset.plan),
            command.text(result.names_at(view.shown)) if command else "",
            wording.command_note(command),
            wording.footer(self._members),
            view.is_series,
        )

    def clusters(self, view: Description, k: int, measured: bool) -> dict[str, Any]:
        """`view` is the page's own, or that of some edits."""
        asked = k == view.shown or (measured and self._live)
        groups = Groups(view, self._figures, k, self._members, asked or k in self._whole, measured)
        has_tree, later = asked or (measured and view.is_whole(k)), wording.unmeasured(self._live)
        outliers, colours = view.outliers(k)[self._order], view.colours(k)
        slots = {
            "cards": groups.list_html(),
            "table": groups.table_html(),
            "tree": groups.tree_html(None if has_tree else later),
            "firmness": groups.firmness_html(bool(self.default and self.default.one_group), later),
            "map_note": self._parts.text(wording.map_note(view, outliers.sum())),
        }
        return self._framed(view, k, slots) | {
            "measured": measured or k == 1,
            "colours": colours,
            "inks": list(map(ink_on, colours)),
            "labels": view.labels(k)[self._order].tolist(),
            "outliers": np.flatnonzero(outliers).tolist(),
            "spots": self._gridded(view.spots(k)),
            "series": groups.series(self._steps) if view.is_series else None,
            "download": groups.download(),
        }

    def _lacking(self, k: int) -> dict[str, Any]:
        """In place of groups that the page does not hold."""
        later = self._parts.paragraphs([wording.unmeasured(self._live)])
        cards = later if self._live else self._parts.paragraphs([wording.lacking(k)])
        return self._framed(self.view, k, {"cards": cards, "table": later, "tree": later, "firmness": later})

    def _framed(self, view: Description, k: int, slots: dict[str, str]) -> dict[str, Any]:
        """With what can be said of a k without a look at its groups."""
        edited, command = view.result.edited_at(k), self._command(view.result, k)
        small = wording.too_small(view.result.k_before_edits(k), self._result.options.get("min_share", 0))
        levels = [] if edited else self._levels(view.answer, k)
        heading = self._parts.heading(headings.by_hand(view, k, self.default), levels, edited and self._live)
        return {
            "slots": slots | {"small": self._parts.cautions([] if holds_share(view.result, k) else [small])},
            "heading": heading,
            "command": command and vars(command),
        }

    @cached_property
    def held(self) -> list[int]:
        """The k whose groups it holds. To describe them all would take several times as long as the run."""
        result, shown, top = self._result, self.view.shown, self.start["max_k"]
        votes = (cuts[top].shown for cuts in self.answers.values() if top in cuts)
        wanted = {*range(_HELD + 1), *range(shown - _NEAR, shown + _NEAR + 1), *result.levels, *votes}
        if result.options.keys() & {"k_max", "ks"}:
            wanted.update(result.sweep.fits)
        return [k for k in self.ks if k in wanted]

    @cached_property
    def default(self) -> Answer | None:
        """The default rule's answer, which no other rule, no range and no k chosen by hand changes."""
        cuts = self.answers.get(DEFAULT.name, {})
        own = cuts.get(self.start["max_k"])
        return cuts[max(cuts)] if cuts and (own is None or own.cut_short) else own

    @cached_property
    def _whole(self) -> set[int]:
        dataset, rows = self._result.dataset, min(self._result.n_rows, WHOLE_ROWS)
        described = dataset.described
        measures = len(described.measures) + (0 if described.vector else len(dataset.encoder.measures))
        figures = 2 * measures + sum(len(each.texts) for each in described.categories.values())
        cells = np.arange(1, len(self.held) + 1) * rows * measures
        whole = (np.cumsum(self.held) * figures <= _FIGURES) & (cells <= _CELLS)
        return set(self.held[: whole.sum()])

    def _answer(self, rule: str, top: int, answer: Answer) -> dict[str, Any]:
        scored = {int(k): value for k, value in answer.evidence.items() if isfinite(value)}
        heading = headings.by_rule(self.view, rule, answer, top, self.default)
        return {
            "k": plain(answer.k),
            "shown": int(answer.shown),
            "slots": {
                "heading": self._parts.heading(heading, self._levels(answer, answer.shown)),
                "reasons": self._parts.paragraphs(wording.reasons(rule, answer, top)),
            },
            "evidence": {k: round(v, 3) if answer.probable else float(f"{v:.4g}") for k, v in scored.items()},
            "evidence_name": answer.evidence_name,
            "probable": answer.probable,
        }

    def _levels(self, answer: Answer, k: int) -> list[tuple[int, str]]:
        fair = () if answer.one_group else answer.levels
        return [(level, self.view.caption(level, False)) for level in fair if level != k and level in self.ks]

    def _counts(self) -> str:
        records = [
            (each, firmness(each["least_stability"])) for each in self._compared if each["k"] in self.ks
        ]
        if len(records) < 2:
            return ""
        return self._parts.counts(records, wording.counts_note(self.view), wording.outcome_heading(self.view))

    def _votes(self, top: int) -> str:
        """From the same answers as the controls, so that a rule has one k on the page."""
        voters: dict[int | None, list[tuple[str, str]]] = {}
        for rule, cuts in self.answers.items():
            if top in cuts:
                voters.setdefault(cuts[top].k, []).append((rule, wording.about_rule(rule)))
        return self._parts.votes(
            sorted(voters.items(), key=lambda vote: vote[0] or np.inf), wording.votes_note(top)
        )

    def _plane(self) -> dict[str, Any]:
        plane, lows = self.view.plane, self.view.dots.min(axis=0)
        ticks = [
            [
                (round((at - lows[axis]) / plane.spans[axis] * _GRID, 1), figure(value))
                for at, value in plane.ticks(axis)
            ]
            for axis in (0, 1)
        ]
        points = self._gridded(self.view.dots[self._order])
        return {"points": points, "axes": plane.axes, "ticks": ticks, "to_scale": bool(plane.to_scale)}

    @cached_property
    def _order(self) -> np.ndarray:
        """Of the points, by place, so that none can be traced to its row by counting."""
        return np.lexsort(self.view.dots.T)

    @cached_property
    def _steps(self) -> np.ndarray:
        count = min(100, max(12, _LINE_VALUES // sum(self.held))) if self.view.is_series else 0
        return evenly(len(self.view.features), count)

    def _gridded(self, points: np.ndarray) -> list[list[int] | None]:
        places = (points - self.view.dots.min(axis=0)) / self.view.plane.spans * _GRID
        return [None if isnan(x) else [round(x), round(y)] for x, y in places.tolist()]

    def _quoted(self, note: str) -> str:
        """For those who would act on it in a shell, or else in Python."""
        note, command = note if self._members else public(note), self._command(self._result, self.view.shown)
        return note if command and command.shell else in_python(note)
