"""A result as one screen of text. `click.echo` takes the colours out where it is piped."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len

from whichk.rules.table import DEFAULT, RULES
from whichk.views.chart import column_chart
from whichk.words import abridge, listing, printable, shorten

if TYPE_CHECKING:
    from whichk.describe.description import Description
    from whichk.describe.findings import Findings
    from whichk.describe.profile import Profile
    from whichk.rules.elbow import Bend

_COLOURS = {"clear": "green", "ambiguous": "yellow", "no_clusters": "cyan", "other_shapes": "yellow"}
_MAX_CLUSTERS, _MAX_COLUMNS = 20, 8
_BEFORE, _AFTER = 10, 5  # counts in the chart, beside the one on show
_NAME = 28  # characters of a name in a table, where there is no room for more


def result_screen(result: "Findings", width: int, *, k: int | None = None, every_rule: bool = False) -> str:
    """`k` is a number of clusters chosen by hand."""
    from whichk.describe.description import Description
    from whichk.views.headings import headline

    view = Description(result, k=k)
    verdict = headline(result.method, view.answer)
    if k is not None:
        verdict = f"k = {k}, as {'edited' if result.edited else 'asked'}. The rule's answer: {verdict}"
    colour = _COLOURS[result.verdict] if result.method == DEFAULT.name and k is None else None
    # Where the groups are only segments, the note that says so introduces them.
    segments = f"If you need groups anyway, {result.segments} segments are a practical choice."
    caption = [segments] if k is None and view.shown > (result.k or 1) else []
    features = listing(view.features, 4)
    features = "" if result.dataset.described.vector or len(features) > 80 else f" ({features})"
    elsewhere = (*result.doubts, result.explanation, segments)
    notes = [note for note in result.shell_notes if note not in elsewhere]
    in_doubt = result.verdict != "clear" or result.dataset.described.outcome
    # First, because its refits then serve the stability of the count that is shown too.
    counts = (
        _comparison(result, view.shown, width) if in_doubt and view.shown > 1 and not result.edited else []
    )
    sections = [
        [click.style(line, fg=colour, bold=True) for line in wrap(verdict, width)]
        + wrap(" ".join([view.answer.explanation, *result.doubts]), width)
        + wrap(view.data + features, width),
        _elbow(view, view.start if k else result.k, width),
        _every_rule(result.all_votes, width) if every_rule else [],
        *(_clusters(view, caption, width) if view.shown > 1 else []),
        counts,
        bullets([note.replace("k_max", "--max-k") for note in notes], width),
    ]
    return _joined(sections)


def elbow_screen(elbow: "Bend", x_name: str, y_name: str, notes: Sequence[str], width: int) -> str:
    strength = "decisive" if elbow.decisive else "marginal"
    title = (
        "No elbow" if elbow.x is None else f"Elbow at {x_name} = {elbow.x:.10g} ({strength}; {elbow.method})"
    )
    verdict = [
        click.style(line, fg="green" if elbow.decisive else "yellow", bold=True)
        for line in wrap(title, width)
    ]
    others = f"Runners-up: {listing(f'{x:.10g}' for x in elbow.runners_up)}." if elbow.runners_up else ""
    chart = column_chart(
        printable(shorten(f"{y_name} by {x_name}", width)), elbow.xs, elbow.ys, elbow.x, width
    )
    return _joined([verdict + wrap(f"{elbow.reason} {others}", width), chart, bullets(notes, width)])


def wrap(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def bullets(notes: Iterable[str], width: int) -> list[str]:
    return [line for note in notes for line in wrap(note, width, "- ", "  ")]


def _joined(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _elbow(view: "Description", marked: int | None, width: int) -> list[str]:
    """Around the answer. The long tail would take the room, and the first steps would flatten the bend."""
    ks, inertia = view.sweep.ks, view.sweep.inertia
    at = int(ks.searchsorted(view.start))
    near = slice(max(at - _BEFORE, 0), max(at + _AFTER + 1, _BEFORE)) if marked else slice(None)
    return column_chart("Inertia by k", ks[near], inertia[near], marked, width)


def _comparison(result: "Findings", shown: int, width: int) -> list[str]:
    """A column for each count."""
    from whichk.describe.comparison import compare

    records = sorted(compare(result), key=lambda each: abs(each["k"] - shown))[: max(2, (width - 24) // 7)]
    records.sort(key=lambda each: each["k"])
    lines = {
        "smallest_share": "smallest share",
        "least_stability": "least stability",
        "separation": "separation",
    }
    lines |= {"outcome": f"explains of {abridge(result.outcome.title, 12)}"} if result.outcome else {}
    rows = [
        [
            title,
            *(
                format(each[key], ".0%" if key in ("smallest_share", "outcome") else ".2f")
                for each in records
            ),
        ]
        for key, title in lines.items()
    ]
    heading = [
        "other counts",
        *(f"[{each['k']}]" if each["k"] == shown else str(each["k"]) for each in records),
    ]
    return grid([heading, *rows], "<" + ">" * len(records), None) if len(records) > 1 else []


def _every_rule(votes: Mapping[str, int | None], width: int) -> list[str]:
    rows = [[name, str(k or "-"), RULES[name].summary if name in RULES else ""] for name, k in votes.items()]
    return grid([["rule", "k", "what it looks for"], *rows], "<><", width)


def _clusters(view: "Description", caption: list[str], width: int) -> list[list[str]]:
    from whichk.describe.refits import firmness
    from whichk.views.wording import phrase_parts

    result, k, names = view.result, view.shown, view.names(view.shown)
    profile, stability = result.profile_at(k), result.stability_at(k)
    shown = profile.order[:_MAX_CLUSTERS]
    rows = []
    for i in shown:
        # A phrase of long questions is easier to read with each on a line of its own.
        parts = phrase_parts(profile, i) if len(profile.phrases[i]) > width else [profile.phrases[i]]
        figures = [
            f"{profile.sizes[i]:,}",
            f"{profile.shares[i]:.0%}",
            f"{stability[i]:.2f} {firmness(stability[i])}",
        ]
        rows.append([f"{i} {names[i]}".rstrip(), *figures, parts[0]])
        rows += [["", "", "", "", part] for part in parts[1:]]
    lines = wrap(" ".join(caption), width)
    heading = [
        "cluster",
        f"{view.noun}s",
        "weight" if view.sweep.weighted else "share",
        "stability",
        "what sets it apart",
    ]
    lines += grid([heading, *rows], ("<" if any(names) else ">") + ">><<", width)
    if k > len(shown):
        lines.append(f"and {k - len(shown)} more; --profile has them all")
    if profile.described.text:
        return [lines, _typical_texts(profile, shown, width)]
    # Where the count is in doubt, the next one is worth a look.
    split = result.split_at(k) if result.verdict != "clear" and k + 1 in result.sweep.fits else None
    return [lines + (wrap(str(split), width) if split else []), _figures(profile, shown, width)]


def _typical_texts(profile: "Profile", shown: list[int], width: int) -> list[str]:
    each = 2 if len(shown) <= 8 else 1
    rows = [
        [str(i), shorten(" ".join(text.split()), width - 9)]
        for i in shown
        for text in profile.examples[i][:each]
    ]
    return grid([["cluster", "typical texts"], *rows], "><", width)


def _figures(profile: "Profile", shown: list[int], width: int) -> list[str]:
    """The columns that the phrases name, or else those that differ most, by cluster, if they fit."""
    vector = profile.dataset.sparse or (profile.described.vector and profile.tally.levels)
    in_turns = chain.from_iterable(zip_longest(*(profile.traits[i] for i in shown)))
    named = list(dict.fromkeys(each.column for each in in_turns if each))[:_MAX_COLUMNS]
    telling = [place for place, name in enumerate(profile.features) if name in named]
    if vector or not named:
        telling = profile.telling_features(0 if vector else 5).tolist()
    names, title = [profile.features[i] for i in telling], profile.described.title
    details = [
        [title(name), *(shorten(profile.spelled(name, value), 20) for value in row[shown])]
        for name, row in zip(names, profile.medians(telling).T, strict=True)
    ]
    others = (*profile.features, profile.described.outcome)
    categories = dict.fromkeys(name for name in (*named, *profile.telling_categories()) if name not in others)
    details += [[title(name), *(profile.commonest(name, i) for i in shown)] for name in categories]
    details = [row for row in details if len(set(row[1:])) > 1]
    details += _outcome(profile, shown) if profile.described.outcome else []
    heading, cell_room = ["median or commonest", *map(str, shown)], (width - _NAME) // len(shown) - 2
    # Long words in one row must not cost the others their place.
    narrow = [row for row in details if max(map(cell_len, row[1:])) <= cell_room]
    return _fitted([heading, *details], width) or _fitted([heading, *narrow], width)


def _fitted(rows: list[list[str]], width: int) -> list[str]:
    """Figures under a heading, or nothing if they are too wide."""
    _, *figures = zip(*rows, strict=True)
    room = width - sum(max(cell_len(printable(cell)) for cell in column) + 2 for column in figures)
    table = grid(rows, "<" + ">" * len(figures), None, max(room, _NAME))
    return table if rows[1:] and max(cell_len(click.unstyle(line)) for line in table) <= width else []


def _outcome(profile: "Profile", shown: list[int]) -> list[list[str]]:
    from whichk.views.figures import outcome_line

    if (line := outcome_line(profile)) is None:
        return []
    words, kind, texts = line
    return [[f"{words}: {kind}" if kind else words, *(texts[i] for i in shown)]]


def grid(rows: Sequence[Sequence[str]], aligns: str, width: int | None, longest: int = _NAME) -> list[str]:
    """Aligned columns under a bold first row. With a `width`, the last column wraps."""
    rows = [[printable(abridge(cell, longest)) for cell in row[:-1]] + [printable(row[-1])] for row in rows]
    sizes = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (size - cell_len(cell)) for cell, size in zip(row, sizes, strict=True)]
        cells = [
            cell + gap if align == "<" else gap + cell
            for cell, gap, align in zip(row, gaps, aligns, strict=True)
        ]
        start = "  ".join(cells[:-1]) + "  "
        wrapped = (
            wrap(row[-1], max(width, cell_len(start) + 20), start, " " * cell_len(start)) if width else []
        )
        lines += wrapped or [(start + cells[-1]).rstrip()]
    return [click.style(lines[0], bold=True), *lines[1:]]
