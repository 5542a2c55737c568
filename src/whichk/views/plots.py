"""`Result.plot` and `Elbow.plot`: which plot, on what, and to which file."""

import textwrap
from collections.abc import Callable, Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whichk.describe.description import Description
from whichk.describe.findings import Findings
from whichk.io.output import PathLike, check_output
from whichk.rules.elbow import Bend
from whichk.views import cluster_plots, curve_plots, headings
from whichk.views.canvas import LITERAL, new_figure, save, tones
from whichk.views.suffixes import checked_suffix
from whichk.words import printable, shorten, suggestion

KINDS = ("overview", "elbow", "probabilities", "votes", "scatter", "silhouette", "profiles", "splits")


def plot_result(
    result: Findings,
    kind: str | None,
    ax: Axes | None,
    k: int | None,
    log: bool | None,
    every_rule: bool,
    path: PathLike | None,
) -> Figure | Axes:
    kind = kind or ("overview" if ax is None else "elbow")
    if kind not in KINDS:
        raise ValueError(f"There is no plot {kind!r}. {suggestion(str(kind), KINDS)} A file goes in path=.")
    if kind == "overview" and ax is not None:
        raise ValueError("The overview fills a figure of its own. Leave out ax, or name a single plot.")
    inputs = result.dataset.inputs
    _check(path, inputs)
    # The splits show the steps to a k past the range too.
    view = Description(
        result, [] if k is None else range(result.sweep.ks[-1], len(result.assigner(k).centers)), k
    )
    shown = view.shown
    k = k and view.start  # on the curve
    logged = view.needs_log(shown) if log is None else log
    if kind == "overview":
        figure = _overview(view, k, logged, every_rule, path is not None)
        if path is not None:
            save(figure, path, inputs)
        return figure
    single: dict[str, Callable[[Axes], None]] = {
        "elbow": lambda ax: curve_plots.elbow(ax, view, k, logged),
        "probabilities": lambda ax: curve_plots.evidence(ax, view, k),
        "votes": lambda ax: curve_plots.votes(ax, view, k, every_rule),
        "scatter": lambda ax: cluster_plots.scatter(ax, view, shown),
        "silhouette": lambda ax: cluster_plots.silhouette(ax, view, shown),
        "profiles": lambda ax: cluster_plots.profiles(ax, view, shown),
        "splits": lambda ax: cluster_plots.splits(ax, view.unedited, view.start),
    }
    return _on_axes(single[kind], ax, path, inputs)


def plot_elbow(
    elbow: Bend, ax: Axes | None, names: tuple[str, str], log: bool, path: PathLike | None
) -> Axes:
    _check(path, ())
    if log and elbow.ys.min() <= 0:
        raise ValueError("A log scale cannot show this curve, as some y are 0 or less. Leave out log=True.")
    return _on_axes(lambda ax: curve_plots.any_curve(ax, elbow, names, log), ax, path, ())


def _check(path: PathLike | None, inputs: Iterable[PathLike]) -> None:
    if path is not None:
        checked_suffix(path, "plot")
        check_output(path, inputs)


def _on_axes(
    draw: Callable[[Axes], None], ax: Axes | None, path: PathLike | None, inputs: Iterable[PathLike]
) -> Axes:
    ax = ax or new_figure((7, 4.6), path is not None).add_subplot()
    draw(ax)
    if path is not None:
        save(ax.figure.figure, path, inputs)
    return ax


def _overview(view: Description, k: int | None, log: bool, every_rule: bool, for_file: bool) -> Figure:
    figure = _headed_figure(view, k, for_file)
    grid = figure.add_gridspec(
        3, 2, height_ratios=[2.5, 0.85, 4.2 if every_rule else 3.1], hspace=0, wspace=0.04
    )
    curve = figure.add_subplot(grid[0, 0])
    curve_plots.evidence(figure.add_subplot(grid[1, 0], sharex=curve), view, k)
    curve_plots.inertia(curve, view, k, log)
    curve.set_xlabel("")
    # Each has a grid of its own, so that long names beside the profiles do not narrow the scatter.
    cluster_plots.scatter(figure.add_subplot(grid[:2, 1].subgridspec(1, 1)[0]), view, view.shown)
    if every_rule:
        curve_plots.votes(figure.add_subplot(grid[2, 0]), view, k, every_rule)
    else:
        cluster_plots.splits(figure.add_subplot(grid[2, 0]), view.unedited, view.start)
    cluster_plots.profiles(figure.add_subplot(grid[2, 1].subgridspec(1, 1)[0]), view, view.shown)
    return figure


def _headed_figure(view: Description, k: int | None, for_file: bool) -> Figure:
    """The verdict and its reasons, above the room for the plots. Lengths are in inches."""
    answer, rule = view.answer, view.result.method
    said = headings.by_rule(view, rule, answer, int(view.result.sweep.ks[-1]))
    how = "edited" if view.result.edited_at(view.shown) else "chosen"
    title = said.title if k is None else f"{view.caption(view.shown, answer.one_group)}, {how} by hand"
    detail = said.detail if k is None else f"The rule's answer: {headings.headline(rule, answer)}"
    why = textwrap.wrap(printable(answer.explanation), 140, max_lines=4, placeholder=" …")
    width, margin, body = 12, 0.2, 7.8
    height = body + 1.1 + 0.2 * len(why)
    figure = new_figure((width, height), for_file)
    room = (margin / width, margin / height, 1 - 2 * margin / width, (body - margin) / height)
    figure.set_layout_engine("constrained", rect=room, h_pad=0.08)
    lines = [
        (0.2, printable(title), 20, "bold", tones(figure).ink),
        (0.62, shorten(f"{printable(detail)} · {view.data}", 140), 10.5, "normal", tones(figure).muted),
        (0.9, "\n".join(why), 10.5, "normal", tones(figure).ink),
    ]
    for drop, text, size, weight, colour in lines:
        figure.text(
            0.02, 1 - drop / height, text, va="top", size=size, weight=weight, color=colour, **LITERAL
        )
    return figure
