"""Every word of the report, the widget and the notebook's summary, but for the rules' own."""

from collections.abc import Sequence
from dataclasses import dataclass

from whichk.describe.answers import Answer
from whichk.describe.command import Command
from whichk.describe.description import Description
from whichk.describe.refits import FAIR, FIRM
from whichk.rules.table import RULES
from whichk.words import count, listing, printable

# The script fills in what stands between braces.
LABELS = {
    "selection": "k selection",
    "auto": "Elbow (Auto)",
    "manual": "Manual",
    "rule": "Rule",
    "max_k": "Max k",
    "slider": "Number of clusters",
    "groups": "The groups",
    "map": "Map",
    "lines": "Medians along the series",
    "profile": "Profile",
    "firmness": "How firm they are",
    "choice": "How k was chosen",
    "curve": "The curve",
    "votes": "The rules’ votes",
    "treatment": "What was done to the data",
    "labels": "Get these labels",
    "sections": "Sections",
    "levels": "Also a fair answer:",
    "cluster": "Cluster {number}",
    "name": "Name of cluster {number}",
    "naming": "Click a title to rename it.",
    "taken": "Each cluster needs a name of its own.",
    "column": "Column",
    "separation": "Between groups",
    "all": "All rows",
    "versus": "vs",
    "examples": "For example:",
    "left_out": "not clustered",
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
ARBITRARY = (
    "The data has no natural clusters, so the borders between these segments are arbitrary. "
    "They can be useful, but they are not kinds."
)
APPROXIMATE = "At other k than the first shown, the sizes are estimates, and the labels may differ from them."
_KINDS = {
    "stretched": " They are stretched: some directions set them apart better than others.",
    "connected": " They are shapes that hang together, and need not be round.",
    "classes": " Each is a pattern of answers that go together.",
}
_PLANES = {
    "columns": "",
    "components": " The axes are the directions in which the rows vary most. A flat view can hide gaps.",
    "discriminants": " The axes are the directions that best part the groups, which flatters them a little.",
    "neighbours": " Similar rows are drawn close together. The map has no scale, and can tear a group.",
}


@dataclass(frozen=True)
class Heading:
    title: str
    lead: str
    detail: str
    verdict: str
    cautions: list[str]


def title(view: Description) -> str:
    return printable(f"Clusters in {view.result.source}")


def by_rule(view: Description, answer: Answer, top: int, arbitrary: bool) -> Heading:
    """`arbitrary` says that the default rule finds one group, whatever this one finds."""
    rows = count(view.result.n_rows, "row")
    if answer.k is None:
        lead = answer.explanation
    elif answer.one_group:
        lead = "The rows form one group." if answer.verdict == "no_clusters" else "The rows may be one group."
        lead += f" If you need groups anyway, here are {answer.shown} segments." * (answer.shown > 1)
    elif arbitrary:
        lead = f"This rule cuts the {rows} into {answer.k} segments."
    elif answer.verdict == "clear":
        lead = f"The {rows} fall into {answer.k} groups, and the evidence for that count is clear."
    else:
        lead = f"The {rows} can be read as {answer.k} groups, but the evidence does not settle the count."
    lead += _KINDS.get(view.result.geometry, "") if answer.probable and not answer.one_group else ""
    cautions = [ARBITRARY] if (arbitrary or answer.one_group) and answer.shown > 1 else []
    cautions += answer.notes if answer.verdict == "other_shapes" or answer.cut_short else ()
    return Heading(answer.title, lead, f"{answer.detail} · k up to {top}", answer.verdict, cautions)


def by_hand(view: Description, k: int, arbitrary: bool) -> Heading:
    lead = f"The {count(view.result.n_rows, 'row')}, cut into {k} by hand." if k > 1 else ""
    cautions = [ARBITRARY] if arbitrary and k > 1 else []
    return Heading(view.caption(k, arbitrary), lead, f"k = {k} · chosen by hand", "manual", cautions)


def reasons(rule: str, answer: Answer) -> list[str]:
    opinion = f"The rule {rule} chooses k = {answer.k}. " if answer.k else ""
    return [opinion + answer.explanation, *(() if answer.cut_short else answer.notes)]


def about_rule(rule: str, one_range: bool = False) -> str:
    summary = RULES[rule].summary if rule in RULES else "your own function"
    return summary[0].upper() + summary[1:] + "; computed for this range only" * one_range


def votes_note(top: int) -> str:
    return f"Each rule reads k up to {top}. They often disagree, and most cannot answer “no clusters”."


def too_small(k: int, share: float) -> str:
    return f"No fit has {k} clusters that each hold {100 * share:g}% of the rows, so some here are smaller."


def percent(share: float) -> str:
    if share != share:
        return "-"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def size(view: Description, weight: float) -> str:
    return f"weight {view.size(weight)}" if view.sweep.weighted else count(round(weight), "row")


def size_heading(view: Description) -> str:
    return "Weight" if view.sweep.weighted else "Rows"


def groups_note(has_facts: bool) -> str:
    return "Figures are for the group vs all rows." if has_facts else ""


def map_note(view: Description, n_outliers: int) -> str:
    circled = (
        f" A circled dot is an outlier, far from every group ({n_outliers:,} here)." if n_outliers else ""
    )
    dots = f"A dot for each of {view.sampled}." if len(view.plane.points) > 1 else ""
    return dots + _PLANES[view.plane.kind] + circled


def profile_note(n_shown: int, n_columns: int, sampled: bool, exported: bool) -> str:
    if not n_columns:
        return "The clustered numbers are parts of one vector, and mean nothing one by one."
    note = "Every column" if n_shown >= n_columns else f"{n_shown} of the {n_columns:,} columns"
    note += (
        ", in the data’s own units, with those that differ most between the groups first. "
        "Green is above the figure for all rows, and purple below."
    )
    note += " At this k the figures come from a sample of the rows." * sampled
    return note + " For every figure and the CSV, make the report with this k." * (not exported)


def firmness_note(stability: Sequence[float], arbitrary: bool) -> str:
    if len(stability) == 1:
        return "With one group, there is no border to test."
    loose = sum(value < FAIR for value in stability)
    verdict = (
        "Every group is firm."
        if min(stability) >= FIRM
        else f"{loose} of the {len(stability)} groups {'is' if loose == 1 else 'are'} loose."
        if loose
        else "Every group comes back, though some borders shift."
    )
    how = (
        " The rows were clustered again on random halves. A bar shows how much of a group comes back: "
        f"from {FIRM:.0%} it is firm, and under {FAIR:.0%} loose."
    )
    return verdict + how + " A cut through one group can be firm without being natural." * arbitrary


def unmeasured(ks: Sequence[int], live: bool) -> str:
    if live:
        return "Measuring how firm these groups are…"
    return (
        f"Firmness was measured only at k = {listing(ks)}. To measure it here, make the report with this k."
    )


def explained(share: float) -> str:
    return f"These groups account for {share:.0%} of the variation between rows."


def used(view: Description) -> str:
    dataset, features = view.result.dataset, view.features
    if embedder := dataset.encoder.embedder:
        return f"Clustered on the meaning of {dataset.described.title(embedder.column)}."
    if len(features) > 2 and (dataset.described.vector or view.is_series):
        return f"Clustered on {features[0]} to {features[-1]}."
    return f"Clustered on {listing(features, 20)}."


def command_note(command: Command | None, widget: str | None = None) -> str:
    """`widget` is the variable that holds one."""
    if command is None and widget:
        return f"In Python, {widget}.labels holds the labels on show, and {widget}.names their names."
    if command is None:
        return "Keep the widget in a variable of your own. Its .labels then holds the labels on show."
    note = "This gives each row its cluster, with any names that you have typed."
    words = " and ".join(f"“{word}”" for word in command.stand_ins)
    return note + (f" Put your own in place of {words}." if words else "")


def footer(view: Description, members: bool) -> str:
    held = "It names some members and may quote the input." if members else "It names no row."
    return (
        f"Made by whichk. This page holds summaries of the clusters and the rounded places of {view.sampled} "
        f"on the map, not your table. {held}"
    )


def more(n: int) -> str:
    return f"And {count(n, 'more cluster')}."
