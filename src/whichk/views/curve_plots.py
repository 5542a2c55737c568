"""Plots along k: the curve, the evidence for each k, and the votes."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from whichk.describe.description import Description
from whichk.rules.elbow import Bend
from whichk.views.canvas import LITERAL, dress, tones
from whichk.words import figure, printable, shorten

_K_AXIS = "number of clusters, k"
_CHORD_RULES = ("chord", "kneedle")  # they measure from the line between the curve's ends
_FIGURES = FuncFormatter(lambda value, _: figure(value))


def inertia(ax: Axes, view: Description, k: int | None, log: bool) -> None:
    result = view.result
    sweep = result.sweep if k is None or k in result.sweep.fits else view.sweep
    chosen = k or result.k
    dress(ax, "Spread left within clusters", _K_AXIS, "inertia (log scale)" if log else "inertia", grid="y")
    _curve(ax, sweep.ks, sweep.inertia, chosen, f"k = {chosen}", log)
    if result.method in _CHORD_RULES and "measure" not in result.options:
        _chord(ax, result.sweep.ks, result.sweep.inertia, result.k)
    if not log and sweep.inertia.min() <= 0.8 * sweep.inertia.max():  # else it would be a flat line
        ax.set_ylim(bottom=-0.03 * sweep.inertia.max() or None)
    _whole_numbers(ax, sweep.ks)


def elbow(ax: Axes, view: Description, k: int | None, log: bool) -> None:
    """The curve, over the rule's construction or else its score."""
    inertia(ax, view, k, log)
    if view.result.method not in _CHORD_RULES and view.answer.evidence:
        _behind(ax, view.answer.evidence, view.answer.evidence_name, view.answer.probable)


def evidence(ax: Axes, view: Description, k: int | None) -> None:
    """The probability of each k, or the score of a rule that has no probabilities."""
    answer, chosen, tone = view.answer, k or view.result.k, tones(ax)
    dress(ax, answer.evidence_name, _K_AXIS, grid="y")
    ks, values = _finite(answer.evidence)
    if answer.probable:
        bars = ax.bar(ks, values, 0.7, color=[tone.accent if each == chosen else tone.faint for each in ks])
        least = 0.1 if len(ks) <= 25 else values.max()  # no room for more than one label
        texts = [f"{min(value, 0.99):.0%}" if value >= least else "" for value in values]
        ax.bar_label(bars, texts, fontsize=7.5, color=tone.ink, padding=2)
        ax.set(ylim=(0, 1.25), yticks=[0, 0.5, 1])
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    elif len(ks):
        ax.plot(ks, values, ".-", color=tone.faint, linewidth=1.4)
        ax.plot(ks[ks == chosen], values[ks == chosen], "o", color=tone.accent)
        ax.yaxis.set(major_locator=MaxNLocator(4), major_formatter=_FIGURES)
        ax.margins(y=0.12)
    else:
        ax.text(0.5, 0.5, "This rule gave no scores.", ha="center", color=tone.muted, transform=ax.transAxes)
        ax.set_yticks([])
    _whole_numbers(ax, view.result.sweep.ks)


def votes(ax: Axes, view: Description, k: int | None, every_rule: bool) -> None:
    result = view.result
    chosen, ks, tone = k or result.k, result.sweep.ks, tones(ax)
    ranked = sorted(
        (result.all_votes if every_rule else result.votes).items(), key=lambda vote: vote[1] or np.inf
    )
    dress(ax, "What each rule says", _K_AXIS, grid="y")
    for row, (_, vote) in enumerate(ranked):
        if vote is None:
            ax.text(
                ks[0], row, "no answer", va="center", fontsize=8, color=tone.faint, backgroundcolor=tone.paper
            )
            continue
        colour = tone.accent if vote == chosen else tone.muted
        ax.plot(vote, row, "o", color=colour, markersize=6, clip_on=False)
        ax.annotate(
            str(vote), (vote, row), (6, 0), textcoords="offset points", va="center", fontsize=8, color=colour
        )
    if chosen:
        ax.axvline(chosen, color=tone.accent, linewidth=0.9, linestyle=":")
    ax.set_yticks(range(len(ranked)), [printable(name) for name, _ in ranked], fontsize=8.5, **LITERAL)
    ax.set_ylim(len(ranked) - 0.4, -0.8)
    _whole_numbers(ax, np.array([min(ks[0], chosen or ks[0]), max(ks[-1], chosen or 0)]))


def any_curve(ax: Axes, found: Bend, names: tuple[str, str], log: bool) -> None:
    x_name, y_name = (printable(shorten(name)) for name in names)
    strength = "decisive" if found.decisive else "marginal"
    place = "" if found.x is None else f"{x_name} = {found.x:.{5 if found.x % 1 else 15}g}"
    title = f"Elbow at {place} ({strength}; {found.method})" if place else f"No elbow ({found.method})"
    dress(ax, title, x_name, y_name, grid="y")
    _curve(ax, found.xs, found.ys, found.x, place, log, found.shape or "")
    if found.method in _CHORD_RULES:
        _chord(ax, found.xs, found.ys, found.x)
    elif found.scores and found.method != "auto":  # on a smooth curve, auto's answer is not its best score
        _behind(ax, found.scores, f"score of {found.method}", False)
    if found.xs.dtype.kind == "i":
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _curve(
    ax: Axes, xs: np.ndarray, ys: np.ndarray, chosen: float | None, label: str, log: bool, shape: str = ""
) -> None:
    size, tone = 3.5 if len(xs) <= 30 else 2 if len(xs) <= 100 else 0, tones(ax)
    ax.plot(xs, ys, "o-", color=tone.ink, linewidth=1.6, markersize=size, clip_on=False)
    if log and ys.max() > 0:
        ax.set_yscale("log")
        reach = ys.max() / ys[ys > 0].min()
        ax.yaxis.set_major_locator(
            MaxNLocator(5) if reach < 5 else LogLocator(subs=(1, 2, 5) if reach < 300 else (1,))
        )
        ax.yaxis.set_minor_formatter(NullFormatter())
    if log or np.ptp(ys) > 0.01 * np.abs(ys).max():  # else four digits would not tell the ticks apart
        ax.yaxis.set_major_formatter(_FIGURES)
    for x, y in zip(xs[xs == chosen], ys[xs == chosen], strict=True):
        ax.axvline(x, color=tone.accent, linewidth=0.9, linestyle=":")
        ax.plot(x, y, "o", color=tone.accent, markersize=10, mec=tone.paper, clip_on=False, zorder=4)
        # The label goes inside the bend, where the curve is not.
        left = shape in ("convex_increasing", "concave_decreasing") or x > xs[0] + 0.85 * np.ptp(xs)
        below = shape.startswith("concave")
        ax.annotate(
            label,
            (x, y),
            (-8 if left else 8, -16 if below else -3 if y == ys.max() else 7),
            textcoords="offset points",
            ha="right" if left else "left",
            color=tone.accent,
            fontweight="bold",
            **LITERAL,
        )


def _chord(ax: Axes, xs: np.ndarray, ys: np.ndarray, chosen: float | None) -> None:
    along = np.linspace(xs[0], xs[-1], 100)  # so that it bends as it should on a log scale
    ax.plot(along, np.interp(along, xs[[0, -1]], ys[[0, -1]]), "--", color=tones(ax).faint, linewidth=1.2)
    for x, y in zip(xs[xs == chosen], ys[xs == chosen], strict=True):
        ax.plot([x, x], [y, np.interp(x, xs[[0, -1]], ys[[0, -1]])], color=tones(ax).accent, linewidth=2)


def _behind(ax: Axes, scores: Mapping, name: str, probable: bool) -> None:
    """Scores on an axis of their own, at the right."""
    twin = ax.twinx()
    dress(twin, "", y=name[0].lower() + name[1:] + (" (bars)" if probable else " (grey)"))
    xs, values = _finite(scores)
    if probable:
        twin.bar(xs, values, 0.7, color=tones(ax).faint, alpha=0.4)
        twin.set_ylim(-0.03, 1.04)
        twin.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        twin.plot(xs, values, color=tones(ax).faint, linewidth=1.2)
    twin.set_zorder(ax.get_zorder() - 1)
    ax.patch.set_visible(False)


def _finite(scores: Mapping) -> tuple[np.ndarray, np.ndarray]:
    xs, values = np.array(list(scores)), np.array(list(scores.values()), float)
    return xs[np.isfinite(values)], values[np.isfinite(values)]


def _whole_numbers(ax: Axes, ks: np.ndarray) -> None:
    margin = max(0.6, 0.015 * np.ptp(ks))
    ax.set_xlim(ks[0] - margin, ks[-1] + margin)
    ticks = MaxNLocator(12, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(*ax.get_xlim())
    ax.set_xticks([tick for tick in ticks if ks[0] <= tick <= ks[-1]])
