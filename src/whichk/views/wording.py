"""Every word of the report, the widget and the notebook's summary, but for the headings and the rules'."""

import re
from collections.abc import Sequence
from math import isnan

from whichk.describe.answers import Answer
from whichk.describe.command import Command
from whichk.describe.description import Description
from whichk.describe.phrases import joined
from whichk.describe.profile import Profile
from whichk.describe.refits import firmness
from whichk.geometry.stability import FAIR, FIRM
from whichk.prepare.plan import OUTCOME, ColumnPlan
from whichk.rules.table import RULES
from whichk.words import abridge, count, listing, printable

# The script fills in what stands between braces.
LABELS = {
    "selection": "k selection",
    "auto": "Elbow (Auto)",
    "manual": "Manual",
    "rule": "Rule",
    "max_k": "Max k",
    "slider": "Number of clusters",
    "exact": "Exact number",
    "fewer": "One fewer",
    "further": "One more",
    "groups": "The groups",
    "map": "Map",
    "lines": "Medians along the series",
    "profile": "Profile",
    "firmness": "How firm they are",
    "counts": "Other counts",
    "count": "Groups",
    "smallest": "Smallest group",
    "loosest": "Least firm group",
    "apart": "Separation",
    "tree": "Who goes where",
    "choice": "How k was chosen",
    "curve": "The curve",
    "votes": "The rules’ votes",
    "treatment": "What was done to the data",
    "plan": "What was done with each column",
    "columns": "Columns",
    "role": "Taken for",
    "use": "Use",
    "remarks": "Why and how",
    "labels": "Get these labels",
    "sections": "Sections",
    "levels": "Also a fair answer:",
    "cluster": "Cluster {number}",
    "name": "Name of cluster {number}",
    "naming": "Click a title to rename it.",
    "merge": "Merge…",
    "merge_with": "Merge with {number}",
    "cancel": "Cancel",
    "divide": "Divide",
    "undo": "Undo",
    "tools": "Edit cluster {number}",
    "working": "Working on it…",
    "column": "Column",
    "separation": "Between groups",
    "all": "All",
    "versus": "vs",
    "examples": "For example:",
    "download": "Download CSV",
    "copy": "Copy",
    "copied": "Copied",
    "copy_failed": "Selected: copy it by hand",
    "log": "Log scale",
    "inertia": "Inertia is the spread left within clusters.",
    "pick": "Click to pick a k.",
    "k_axis": "number of clusters, k",
    "k_mark": "k = {k}",
    "k_tip": "k = {k}: inertia {inertia}",
    "no_answer": "no answer",
    "curve_alt": "Inertia for k from {first} to {last}",
    "map_alt": "The rows in two dimensions, coloured by cluster",
    "outlier": "This row is far from every cluster.",
    "no_script": "The charts and controls need JavaScript. Open this file in a browser to use them.",
    "disconnected": "Disconnected: the kernel that made this widget is gone. Run the cell again.",
    "waiting": "Python is not answering: it is busy, or disconnected. Changes here have not reached it.",
    "saved": "This is a still copy of the widget. Run the cell to get its controls.",
    "notes": "Notes",
}
USES = {"cluster": "clustered", "profile": "only described", "ignore": "left out"}
NOT_CLUSTERED = "not clustered"
NO_TREE = "So many groups need a long tree. The option --tree writes it, and tree() gives it in Python."
ONE_GROUP = "With one group, there is no border to find."
_ASKED = re.compile(r"(.{10,}[?.])(?:\s+- |: | (?=is |over |up to ))(.+)")
_PLANES = {
    "columns": "",
    "components": " The axes are the directions in which the {rows} vary most. A flat view can hide gaps.",
    "discriminants": " The axes are the directions that best part the groups, which flatters them a little.",
    "neighbours": " Similar {rows} are drawn close together. The map has no scale, and can tear a group.",
}


def title(view: Description) -> str:
    return printable(f"Clusters in {view.result.source}")


def cluster_title(number: int, name: str) -> str:
    return name or LABELS["cluster"].format(number=number)


def aside(use: str) -> str:
    """What to say beside a column in the profile."""
    return "" if use == "clustered" else OUTCOME if use == OUTCOME else NOT_CLUSTERED


def question_and_answer(words: str) -> tuple[str, str]:
    """Of a trait or a condition. The question is blank unless it is a sentence, as a survey's are."""
    return (match[1], match[2]) if (match := _ASKED.fullmatch(words)) else ("", words)


def phrase_parts(profile: Profile, cluster: int) -> list[str]:
    """The words of each trait, and then whatever else the cluster's phrase says."""
    traits, phrase = [each.words for each in profile.traits[cluster]], profile.phrases[cluster]
    rest = phrase.removeprefix(joined(traits)).lstrip("; ") if traits else phrase
    return [*traits, rest] if rest else traits


def reasons(rule: str, answer: Answer, top: int) -> list[str]:
    opinion = f"Of k up to {top}, the rule {rule} chooses {answer.k}. " if answer.k else ""
    return [opinion + answer.explanation, *(() if answer.cut_short else answer.notes)]


def about_rule(rule: str, one_range: bool = False) -> str:
    summary = RULES[rule].summary if rule in RULES else "your own function"
    return summary[0].upper() + summary[1:] + ("; computed for this range only" if one_range else "")


def votes_note(top: int) -> str:
    return f"Each rule reads k up to {top}. They often disagree, and most cannot answer “no clusters”."


def too_small(k: int, share: float) -> str:
    return f"No fit has {k} clusters that each hold {100 * share:g}% of the rows, so some here are smaller."


def percent(share: float) -> str:
    if isnan(share):
        return "-"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def size(view: Description, k: int, weight: float) -> str:
    amount = f"weight {view.size(weight)}" if view.sweep.weighted else count(round(weight), view.noun)
    return amount if view.is_counted(k) else f"about {amount}"


def size_heading(view: Description) -> str:
    return "Weight" if view.sweep.weighted else f"{view.noun.capitalize()}s"


def groups_note(view: Description, has_facts: bool) -> str:
    return f"Figures are for the group vs all {view.noun}s." if has_facts else ""


def map_note(view: Description, n_outliers: int) -> str:
    circled = (
        f" A circled dot is an outlier, far from every group ({n_outliers:,} here)." if n_outliers else ""
    )
    dots = f"A dot for each of {view.sampled}." if len(view.plane.points) > 1 else ""
    if view.coarse and view.plane.kind == "columns":
        dots += " So that none gives a row away, neighbours are drawn together in fives or more."
    elif (view.dots != view.plane.points).any(axis=1).mean() > 0.05:
        dots += " Those that share a place are spread around it."
    return dots + _PLANES[view.plane.kind].format(rows=f"{view.noun}s") + circled


def profile_note(view: Description, n_shown: int, n_columns: int, sampled: bool, exported: bool) -> str:
    if not n_columns:
        return "The clustered numbers are parts of one vector, and mean nothing one by one."
    note = "Every column" if n_shown >= n_columns else f"{n_shown} of the {n_columns:,} columns"
    order = (
        "in the order of the series"
        if view.is_series
        else "with those that differ most between the groups first"
    )
    note += f", in the data’s own units, {order}."
    note += f" Green is above the figure for all {view.noun}s, and purple below."
    if sampled:
        note += f" At this k the figures come from a sample of the {view.noun}s."
    return note if exported else f"{note} For every figure and the CSV, make the report with this k."


def firmness_note(stability: Sequence[float], arbitrary: bool) -> str:
    if len(stability) == 1:
        return ONE_GROUP
    words, verdict = list(map(firmness, stability)), "Every group is firm."
    if loose := words.count("loose"):
        verdict = f"{loose} of the {len(words)} groups {'is' if loose == 1 else 'are'} loose."
    elif "fair" in words:
        verdict = "Every group comes back, though some borders shift."
    how = (
        " The rows were clustered again on random halves. A bar shows how much of a group comes back: "
        f"from {FIRM:.0%} it is firm, and under {FAIR:.0%} loose."
    )
    return (
        verdict + how + (" A cut through one group can be firm without being natural." if arbitrary else "")
    )


def unmeasured(live: bool) -> str:
    return "Measuring these groups…" if live else "To get this here, make the report with this k."


def lacking(k: int) -> str:
    return f"This file does not hold the groups at k = {k}. To see them, make the report with this k."


def counts_note(view: Description) -> str:
    if view.result.geometry == "classes":
        meaning = f"how surely the {view.noun}s are placed, which is high even where groups blend"
    else:
        meaning = f"how much nearer the {view.noun}s are to their own group than to the next"
    note = f"Separation, from 0 to 1, says {meaning}. Few, firm groups are the easiest to act on."
    if outcome := view.result.outcome:
        note += (
            f" The last column is the share of the variation in {printable(outcome.title)} that lies "
            f"between the groups, among {view.noun}s that had no say in the count."
        )
    return note


def outcome_heading(view: Description) -> str:
    return f"Explains of {printable(abridge(outcome.title, 40))}" if (outcome := view.result.outcome) else ""


def tree_note(view: Description, fidelity: float) -> str:
    return (
        f"These few questions put {percent(fidelity)} of new {view.noun}s in their own group. "
        f"Each answer ends with its share of the {view.noun}s."
    )


def explained(share: float) -> str:
    return f"These groups account for {share:.0%} of the variation between rows."


def used(view: Description) -> list[str]:
    """What the plan does not make plain."""
    dataset = view.result.dataset
    embedder = dataset.encoder.embedder
    return [f"Clustered on the meaning of {dataset.described.title(embedder.column)}."] if embedder else []


def remarks(record: ColumnPlan) -> str:
    found = [] if record.reason == record.role else [record.reason]
    if record.log:
        found.append("its logarithm is taken")
    if record.weight != 1:
        found.append(f"weighted by {record.weight:g}")
    if levels := record.levels:
        found.append(f"{len(levels)} steps from “{levels[0]}” to “{levels[-1]}”")
    if record.missing:
        found.append(f"no answer: {listing(record.missing)}")
    return printable("; ".join(found))


def more_columns(n: int) -> str:
    return f"and {count(n, 'more column')}" if n else ""


def command_note(command: Command | None) -> str:
    if command is None:
        return "Keep the widget in a variable of your own. Its .clustering then holds the groups on show."
    if command.tail == ".labels":
        note = "This gives each row the number of its cluster."
    else:
        note = "This gives each row its cluster, with any names that you have typed."
    words = " and ".join(f"“{word}”" for word in command.stand_ins)
    return note + (f" Put your own in place of {words}." if words else "")


def widget_note(command: Command | None, widget: str | None) -> str:
    """`widget` is the variable that holds one."""
    note = command_note(command)
    return (
        f"{note} {widget}.clustering is always what is on show, to profile, save or predict with."
        if widget
        else note
    )


def footer(members: bool) -> str:
    held = "It names some members and may quote the input." if members else "It names no row."
    return (
        "Made by whichk. This page holds summaries of the clusters and a map of rounded places, "
        f"not your table. {held}"
    )


def more(n: int) -> str:
    return f"And {count(n, 'more cluster')}."
