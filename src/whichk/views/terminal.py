"""A result as one screen of text. `click.echo` takes the colours out where it is piped."""

import re
from collections.abc import Mapping
from itertools import chain, zip_longest
from operator import itemgetter

import click
from rich.cells import cell_len

from whichk.describe.comparison import compare
from whichk.describe.description import Description
from whichk.describe.findings import Findings
from whichk.describe.profile import Profile
from whichk.describe.refits import firmness
from whichk.geometry.stability import COMPARED
from whichk.rules.table import DEFAULT, RULES
from whichk.views.headings import headline
from whichk.views.text import NAME, bullets, column_chart, grid, paragraphs, wrap
from whichk.views.wording import phrase_parts
from whichk.words import abridge, listing, printable, shorten

_COLOURS = {"clear": "green", "ambiguous": "yellow", "no_clusters": "cyan", "other_shapes": "yellow"}
_MAX_CLUSTERS, _MAX_COLUMNS = 20, 8
_BEFORE, _AFTER = 10, 5  # counts in the chart, beside the one on show


def result_screen(result: Findings, width: int, *, k: int | None = None, every_rule: bool = False) -> str:
    """`k` is a number of clusters chosen by hand."""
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
    in_doubt, counts = result.verdict != "clear" or result.dataset.described.outcome, []
    # First, because its refits then serve the stability of the count that is shown too.
    if in_doubt and view.shown > 1 and not result.edited:
        counts = _comparison(result, view.shown, width)
    sections = [
        [click.style(line, fg=colour, bold=True) for line in wrap(verdict, width)]
        + wrap(" ".join([view.answer.explanation, *result.doubts]), width)
        + wrap(view.data + features, width),
        _elbow(view, view.start if k else result.k, width),
        _every_rule(result.all_votes, width) if every_rule else [],
        *(_clusters(view, caption, width) if view.shown > 1 else []),
        counts,
        bullets([re.sub(r"\bk_(min|max)\b", r"--\1-k", note) for note in notes], width),
    ]
    return paragraphs(sections)


def _elbow(view: Description, marked: int | None, width: int) -> list[str]:
    """Around the answer. The long tail would take the room, and the first steps would flatten the bend."""
    ks, inertia = view.sweep.ks, view.sweep.inertia
    at = int(ks.searchsorted(view.start))
    near = slice(max(at - _BEFORE, 0), max(at + _AFTER + 1, _BEFORE)) if marked else slice(None)
    return column_chart("Inertia by k", ks[near], inertia[near], marked, width)


def _comparison(result: Findings, shown: int, width: int) -> list[str]:
    """A column for each count. Beside many clusters, only the other levels are worth the wait."""
    records = compare(result, COMPARED if shown in COMPARED or result.outcome else [])
    records = sorted(records, key=lambda each: abs(each["k"] - shown))[: max(2, (width - 24) // 7)]
    records.sort(key=itemgetter("k"))
    lines = [
        ("smallest share", "smallest_share", ".0%"),
        ("least stability", "least_stability", ".2f"),
        # Classes can be sure of their rows even where they blend, so the word would promise too much.
        ("mean probability" if result.geometry == "classes" else "separation", "separation", ".2f"),
    ]
    if result.outcome:
        lines.append((f"explains of {abridge(result.outcome.title, 12)}", "outcome", ".0%"))
    rows = [[title, *(format(each[key], form) for each in records)] for title, key, form in lines]
    heading = ["other counts", *(f"[{k}]" if k == shown else str(k) for k in map(itemgetter("k"), records))]
    return grid([heading, *rows], "<" + ">" * len(records), None) if len(records) > 1 else []


def _every_rule(votes: Mapping[str, int | None], width: int) -> list[str]:
    rows = [[name, str(k or "-"), RULES[name].summary if name in RULES else ""] for name, k in votes.items()]
    return grid([["rule", "k", "what it looks for"], *rows], "<><", width)


def _clusters(view: Description, caption: list[str], width: int) -> list[list[str]]:
    result, k, names = view.result, view.shown, view.names(view.shown)
    profile, stability = result.profile_at(k), result.stability_at(k)
    shown = profile.order[:_MAX_CLUSTERS]
    rows = []
    for i in shown:
        # A phrase of long questions is easier to read with each on a line of its own.
        parts = phrase_parts(profile, i) if len(profile.phrases[i]) > width else [profile.phrases[i]]
        sizes = f"{profile.sizes[i]:,}", f"{profile.shares[i]:.0%}"
        firm = f"{stability[i]:.2f} {firmness(stability[i])}"
        rows.append([f"{i} {names[i]}".rstrip(), *sizes, firm, parts[0]])
        rows += [["", "", "", "", part] for part in parts[1:]]
    lines = wrap(" ".join(caption), width)
    share = "weight" if view.sweep.weighted else "share"
    heading = ["cluster", f"{view.noun}s", share, "stability", "what sets it apart"]
    lines += grid([heading, *rows], ("<" if any(names) else ">") + ">><<", width)
    if k > len(shown):
        lines.append(f"and {k - len(shown)} more; --profile has them all")
    if profile.described.text:
        return [lines, _typical_texts(profile, shown, width)]
    # Where the count is in doubt, the next one is worth a look.
    split = result.split_at(k) if result.verdict != "clear" and k + 1 in result.sweep.fits else None
    return [lines + (wrap(str(split), width) if split else []), _figures(profile, shown, width)]


def _typical_texts(profile: Profile, shown: list[int], width: int) -> list[str]:
    each = 2 if len(shown) <= 8 else 1
    rows = [
        [str(i), shorten(" ".join(text.split()), width - 9)]
        for i in shown
        for text in profile.examples[i][:each]
    ]
    return grid([["cluster", "typical texts"], *rows], "><", width)


def _figures(profile: Profile, shown: list[int], width: int) -> list[str]:
    """The columns that the phrases name, or else those that differ most, by cluster, if they fit."""
    vector = profile.dataset.sparse or (profile.described.vector and profile.tally.levels)
    in_turns = chain.from_iterable(zip_longest(*(profile.traits[i] for i in shown)))
    named = list(dict.fromkeys(each.column for each in in_turns if each))[:_MAX_COLUMNS]
    telling = [place for place, name in enumerate(profile.features) if name in named]
    if vector or not named:
        telling = profile.features_to_show(0 if vector else 5).tolist()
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
    heading, cell_room = ["median or commonest", *map(str, shown)], (width - NAME) // len(shown) - 2
    # Long words in one row must not cost the others their place.
    narrow = [row for row in details if max(map(cell_len, row[1:])) <= cell_room]
    return _fitted([heading, *details], width) or _fitted([heading, *narrow], width)


def _fitted(rows: list[list[str]], width: int) -> list[str]:
    """Figures under a heading, or nothing if they are too wide."""
    _, *figures = zip(*rows, strict=True)
    room = width - sum(max(cell_len(printable(cell)) for cell in column) + 2 for column in figures)
    table = grid(rows, "<" + ">" * len(figures), None, max(room, NAME))
    return table if rows[1:] and max(cell_len(click.unstyle(line)) for line in table) <= width else []


def _outcome(profile: Profile, shown: list[int]) -> list[list[str]]:
    from whichk.views.figures import outcome_line

    if (line := outcome_line(profile)) is None:
        return []
    words, kind, texts = line
    return [[f"{words}: {kind}" if kind else words, *(texts[i] for i in shown)]]
