"""The report: one HTML file with every answer that its controls can ask for, and a script to draw them."""

import base64
import html
import json
import zlib
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from whichk.describe.answers import Answer, by_rule_and_range
from whichk.describe.command import around_k
from whichk.describe.description import Description
from whichk.describe.findings import Findings
from whichk.io.numbers.levels import FEWEST_ROWS
from whichk.io.output import PathLike, atomically, check_output
from whichk.rules.table import RULES
from whichk.stored import plain
from whichk.views.notebook import summary
from whichk.words import count, figure, listing, printable, public

_PLAIN_BYTES = 3_000_000  # more data, from a sweep far past k = 50, is compressed
_GRID = 1000  # points are rounded to this many steps across the plot
_COLUMNS = 6
_LINE_VALUES = 150_000  # for the lines of a series, over every cluster at every k


def write_report(
    result: Findings,
    path: PathLike,
    k: int | None = None,
    program: str | None = None,
    *,
    members: bool = False,
) -> None:
    check_output(path, result.dataset.inputs)
    data = json.dumps(page_data(result, k, program, members), separators=(",", ":"))
    if len(data) > _PLAIN_BYTES:
        data = json.dumps({"packed": base64.b64encode(zlib.compress(data.encode(), 4)).decode()})
    page = Template(asset("report.html")).substitute(
        title=html.escape(printable(f"Clusters in {result.source}")),
        summary=summary(result, members),
        style=asset("report.css"),
        script=script("open.js"),
        data=data.replace("<", "\\u003c"),
    )
    with atomically(path, result.dataset.inputs) as draft:
        draft.write_text(page, encoding="utf-8")


def asset(name: str) -> str:
    return (files("whichk.views") / "page" / name).read_text("utf-8")


def script(opening: str) -> str:
    """The report and the widget share all of it but the `opening`, which calls `mount`."""
    return "\n".join(
        map(asset, ("elements.js", "charts.js", "tables.js", "controls.js", "report.js", opening))
    )


def page_data(
    result: Findings, k: int | None = None, program: str | None = None, members: bool = False
) -> dict[str, Any]:
    """All that the page shows, as plain data. With a `k`, the page starts in Manual mode."""
    view = Description(result, range(1, result.reach + 1), k)
    ks, plane = view.sweep.ks.tolist(), view.plane
    answers = by_rule_and_range(result, view.sweep)
    steps = min(100, max(12, _LINE_VALUES // sum(ks)))
    return {
        "start": {
            "mode": "manual" if k else "auto",
            "rule": result.method,
            "max_k": int(result.sweep.ks[-1]),
            "k": int(k) if k else result.k,
        },
        "data": view.data,
        "used": listing(view.features, 20),
        "notes": _notes(view, members),
        "command": around_k(result, program),
        "ks": ks,
        "inertia": plain(view.sweep.inertia),
        "log": view.needs_log(view.shown),
        "rules": {name: RULES[name].summary if name in RULES else "your own function" for name in answers},
        "answers": {
            name: {
                top: _answer(each, name, list(map(printable, result.doubts))) for top, each in cuts.items()
            }
            for name, cuts in answers.items()
        },
        "votes": plain(result.votes),
        "weighted": view.sweep.weighted,
        "series": view.is_series,
        "sampled": view.sampled,
        "plane": {
            "points": _gridded(plane.points, view),
            "axes": plane.axes,
            "to_scale": bool(plane.to_scale),
            "note": _plane_note(view),
        },
        "clusters": {each: _clusters(view, each, steps, members) for each in ks},
    }


def _notes(view: Description, members: bool) -> list[str]:
    """Those on the data. The rule's own go with its answer."""
    notes = [
        printable(note if members else public(note))
        for note in view.result.notes
        if note not in view.result.choice.notes
    ]
    if view.approximate:
        notes.append(
            "The sizes are the fit's, so the labels may differ by the strays and the rows with gaps."
        )
    return notes


def _plane_note(view: Description) -> str:
    flat = " A flat view can hide gaps." if len(view.features) > 2 else ""
    return f"A dot for each of {view.sampled}.{flat}"


def _answer(answer: Answer, rule: str, doubts: list[str]) -> dict[str, Any]:
    scored = {k: value for k, value in answer.evidence.items() if np.isfinite(value)}
    values = np.round(list(scored.values()), 3) if answer.probable else list(scored.values())
    return vars(answer) | {
        "k": plain(answer.k),
        "explanation": printable(answer.explanation),
        "opinions": [
            f"The rule {rule} {each}."
            for each in ("agrees", f"prefers {answer.k}" if answer.k else "has no answer")
        ],
        "notes": [*doubts, *answer.notes],
        "evidence": dict(zip(map(int, scored), _rounded(values), strict=True)),
    }


def _clusters(view: Description, k: int, steps: int, members: bool) -> dict[str, Any]:
    profile, colours, spots = view.profile(k), view.colours(k), _gridded(view.spots(k), view)
    evenly = np.unique(np.linspace(0, len(profile.features) - 1, steps).round().astype(int))
    columns = evenly if view.is_series else profile.telling_features(_COLUMNS)
    categories, medians = profile.telling_categories(), profile.medians(columns).tolist()
    rows = []
    for i, size in enumerate(profile.tally.weights.tolist()):
        row = {
            "size": view.size(size),
            "share": round(profile.shares[i], 4),
            "colour": colours[i],
            "spot": spots[i],
        }
        if members or (profile.sizes[i] if view.sweep.weighted else size) >= FEWEST_ROWS:
            row["phrase"] = printable(profile.phrases[i])
            row["categories"] = [printable(profile.commonest(name, i)).rsplit(" ", 1) for name in categories]
            if view.is_series:
                row["line"] = _rounded(medians[i])
            else:
                row["values"] = list(map(figure, medians[i]))
                row["deviations"] = profile.deviations[i, columns].round(1).tolist()
        rows.append(row)
    explained = 1 - view.sweep.fits[k].inertia / view.sweep.total_inertia if view.sweep.total_inertia else 0
    return {
        "labels": view.labels(k).tolist(),
        "columns": [printable(profile.features[i]) for i in columns],
        "categories": list(map(printable, categories)),
        "rows": rows,
        "captions": [view.caption(k, one_group) for one_group in (False, True)],
        "note": _profile_note(view, len(columns), bool(categories)),
        "by_hand": {
            "title": count(k, "cluster"),
            "detail": f"k = {k} · chosen by hand",
            "explanation": f"This accounts for {explained:.0%} of the variation between rows.",
        },
    }


def _profile_note(view: Description, n_columns: int, categories: bool) -> str:
    which = f", for the {n_columns} features that differ most" if n_columns < len(view.features) else ""
    note = f"Each cluster’s median in the data’s own units{which}. Green is above average, and purple below."
    note = "Each line is a cluster’s median." if view.is_series else note
    return note + " In italics: the commonest value of columns that were left out." * categories


def _gridded(points: np.ndarray, view: Description) -> list[list[int] | None]:
    plane = view.plane
    places = (points - plane.points.min(axis=0)) / plane.spans * _GRID
    return [[round(x), round(y)] if x == x else None for x, y in places.tolist()]


def _rounded(values: Any) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
