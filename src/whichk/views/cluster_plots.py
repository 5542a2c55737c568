"""Plots of the clusters at one k, and of how they arise."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patheffects import withStroke

from whichk.describe.description import Description
from whichk.describe.profile import Profile, evenly
from whichk.describe.whole_profile import ColumnProfile
from whichk.rules.indices.separation import silhouette_widths
from whichk.views.canvas import LITERAL, dress, tones
from whichk.views.figures import Figures, Line, in_turns
from whichk.views.wording import percent
from whichk.words import abridge, figure, shorten

_MOST_FEATURES, _MOST_LINES = 12, 16
_FEW = 8  # clusters, for which there is room to write values
_SPLIT_STEPS = 10


def scatter(ax: Axes, view: Description, k: int) -> None:
    plane, spots = view.plane, view.spots(k)
    dress(
        ax,
        view.caption(k, view.answer.one_group) + ("" if view.sample.complete else f", in {view.sampled}"),
        *(name.partition(": ")[0] if plane.kind == "components" else name for name in plane.axes),
    )
    size = np.clip(7000 / len(plane.points), 5, 36)
    colours = np.array(view.colours(k))[view.labels(k)]
    ax.scatter(view.dots[:, 0], view.dots[:, 1], size, colours, alpha=0.8, linewidths=0)
    if (far := view.outliers(k)).any():
        ax.scatter(
            view.dots[far, 0], view.dots[far, 1], size + 40, "none", edgecolors=colours[far], linewidths=0.8
        )
    names = view.names(k)
    if k > 1:
        ax.update_datalim(spots)
        _number(ax, spots, 0.04 * plane.spans, names if k <= _FEW else ())
    ax.spines[:].set(visible=True, color=tones(ax).grid)
    if plane.to_scale:
        ax.set_aspect("equal", adjustable="datalim")
    for number, axis in enumerate((ax.xaxis, ax.yaxis)):
        if plane.values is not None or plane.is_map or not plane.meaningful[number]:
            ticks = plane.ticks(number)
            axis.set_ticks([place for place, _ in ticks], [figure(value) for _, value in ticks])


def _number(ax: Axes, spots: np.ndarray, room: np.ndarray, names: Sequence[str]) -> None:
    """Each cluster's number at its spot, unless a larger cluster's is in the way."""
    taken = np.empty((0, 2))
    for cluster, spot in enumerate(spots):
        if np.isfinite(spot).all() and not (np.abs(taken - spot) < room).all(axis=1).any():
            taken = np.vstack([taken, spot])
            _badge(ax, spot[0], spot[1], _title(names, cluster), 11 if len(spots) <= 12 else 7)


def _title(names: Sequence[str], cluster: int, limit: int = 20) -> str:
    return f"{cluster} {shorten(names[cluster], limit)}" if names and names[cluster] else str(cluster)


def profiles(ax: Axes, view: Description, k: int) -> None:
    """Lines for a series, and otherwise a grid of the features that differ most."""
    (_lines if view.is_series else _grid)(ax, view, view.profile(k), view.colours(k))


def _lines(ax: Axes, view: Description, profile: Profile, colours: list[str]) -> None:
    dress(ax, "Medians along the series", grid="y")
    steps = evenly(len(view.features), 2000)
    few = len(profile) <= _FEW
    medians = profile.medians(steps)
    for i in profile.order:
        label = f"{_title(view.names(len(profile)), i)} ({percent(profile.shares[i])})"
        ax.plot(steps, medians[i], color=colours[i], linewidth=2 if few else 1, label=label)
    ticks = evenly(len(view.features), 6)
    ax.set_xticks(ticks, [shorten(view.features[i], 12) for i in ticks], **LITERAL)
    if few:
        legend = ax.legend(
            frameon=False,
            fontsize=8,
            labelcolor=tones(ax).muted,
            handlelength=1,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        for text in legend.get_texts():
            text.set(**LITERAL)


def _grid(ax: Axes, view: Description, profile: Profile, colours: list[str]) -> None:
    k, order, figures = len(profile), profile.order, Figures(view)
    columns = map(_plainest, figures.leading(profile, _MOST_FEATURES, left_out=False))
    lines = figures.lines(columns)
    lines = in_turns(lines, k, _MOST_LINES // (2 if any(line.key for line in lines) else 1))  # keys need room
    shown = len({line.column for line in lines})
    which = f"{shown} of {len(view.features):,} features" if shown < len(view.features) else ""
    kinds = sorted({"shares" if line.is_share else "medians" for line in lines})
    dress(ax, " and ".join(kinds).capitalize(), "green is high, purple low", which)
    tone, tints = tones(ax), np.reshape([line.tints[order] for line in lines], (-1, k))
    shades = LinearSegmentedColormap.from_list("low_to_high", tone.low_to_high)
    edges = np.arange(k + 1) - 0.5, np.arange(len(lines) + 1) - 0.5
    ax.pcolormesh(*edges, tints, cmap=shades, vmin=-1, vmax=1, ec=tone.paper, lw=1 if k <= 30 else 0)
    band = 0.03 * len(lines)
    ax.bar(range(k), band, 0.94, len(lines) - 0.5 + band / 3, color=[colours[i] for i in order])
    for row, place in np.ndindex(tints.shape) if k <= _FEW else ():
        text = lines[row].texts[order[place]]
        ax.text(place, row, text, ha="center", va="center_baseline", size=9 if k <= 5 else 7, color=tone.ink)
    step = -(-k // 18)
    titles = [_title(view.names(k) if k <= _FEW else (), i, 50 // k + 1) for i in order]
    if k <= 12:
        titles = [f"{title}\n{percent(profile.shares[i])}" for title, i in zip(titles, order, strict=True)]
    ax.set_xticks(range(0, k, step), titles[::step], **LITERAL)
    ax.set_yticks(range(len(lines)), list(map(_line_name, lines)), **LITERAL)
    ax.set(xlim=(-0.5, k - 0.5), ylim=(len(lines) - 0.5 + 1.4 * band, -0.5))


def _plainest(column: ColumnProfile) -> ColumnProfile:
    """A measure has room only for its median."""
    middles = [each for each in column.figures if not each.is_share]
    return replace(column, figures=middles[-1:] or column.figures)


def _line_name(line: Line) -> str:
    name = abridge(line.column, 28)
    if line.is_share:
        return f"{name}: {shorten(line.figure, 16)}"
    return f"{name}\n{shorten(line.key, 48)}" if line.key else name


def silhouette(ax: Axes, view: Description, k: int) -> None:
    labels, weights = view.labels(k), view.sample.weights / view.sample.weights.sum()
    [widths] = silhouette_widths(view.sample, [labels], view.sweep.run)
    mean = weights @ widths
    title = f"Silhouettes: mean {mean:.2f}" + ("" if view.sample.complete else f", in {view.sampled}")
    dress(ax, title, "how much nearer a row is to its own cluster than to the next", "cluster", grid="x")
    top = 0.0
    ticks: dict[float, str] = {}
    colours, names = view.colours(k), view.names(k)
    for cluster in view.profile(k).order:
        members = np.flatnonzero(labels == cluster)
        members = members[np.argsort(-widths[members])]
        edges = top + np.append(0, np.cumsum(weights[members]))
        if len(members):
            ax.stairs(
                widths[members],
                edges,
                orientation="horizontal",
                fill=True,
                color=colours[cluster],
                linewidth=0,
            )
        if (middle := (top + edges[-1]) / 2) > max(ticks, default=-1) + 0.045:
            ticks[middle] = _title(names, cluster)
        top = edges[-1] + 0.1 / k
    ax.axvline(mean, color=tones(ax).ink, linewidth=1, linestyle="--")
    ax.set_yticks(list(ticks), list(ticks.values()), **LITERAL)
    ax.set(xlim=(min(widths.min() - 0.02, -0.02), 1), ylim=(top, -0.02))


def splits(ax: Axes, view: Description, k: int) -> None:
    """A column of clusters for each k up to a little past the chosen one, and the rows that flow between."""
    every = view.sweep.ks.tolist()
    ks = every[: max(every.index(k) + 4, 7)][-_SPLIT_STEPS:]
    dress(ax, "How the clusters split as k grows", "number of clusters, k", "share of the rows")
    sizes = np.diag(view.shared(ks[0], ks[0]))
    tops = _column(ax, 0, sizes, np.arange(ks[0]), view.colours(ks[0]))
    for x, (before, after) in enumerate(pairwise(ks), 1):
        shared = view.shared(before, after)
        sources = (tops + sizes / 2) @ shared
        sizes = shared.sum(axis=0)
        order = np.argsort(sources / np.where(sizes > 0, sizes, 1), kind="stable")
        next_tops = _column(ax, x, sizes, order, view.colours(after))
        _ribbons(ax, x, shared, tops.copy(), next_tops.copy(), view.colours(after))
        tops = next_tops
    ax.set_xticks(range(len(ks)), map(str, ks))
    ax.get_xticklabels()[ks.index(k)].set(color=tones(ax).accent, fontweight="bold", fontsize=12)
    ax.set(yticks=[], ylim=(1.16, -0.01), xlim=(-0.3, len(ks) - 0.7))


def _column(ax: Axes, x: int, sizes: np.ndarray, order: np.ndarray, colours: list[str]) -> np.ndarray:
    """Stacks the clusters in this order, and gives the top of each."""
    gap = 0.15 / max(len(sizes) - 1, 6)
    tops = np.empty(len(sizes))
    tops[order] = np.cumsum(sizes[order] + gap) - sizes[order] - gap + (0.15 - gap * (len(sizes) - 1)) / 2
    ax.bar(x, sizes, 0.24, tops, color=colours, zorder=3)
    for cluster in np.flatnonzero(sizes > 0.045).tolist():
        _badge(ax, x, tops[cluster] + sizes[cluster] / 2, str(cluster), 7)
    return tops


def _ribbons(
    ax: Axes, x: int, shared: np.ndarray, starts: np.ndarray, ends: np.ndarray, colours: list[str]
) -> None:
    along = np.linspace(0, 1, 24)
    ease = along**2 * (3 - 2 * along)
    for old, new in sorted(
        np.argwhere(shared > 0).tolist(), key=lambda pair: (starts[pair[0]], ends[pair[1]])
    ):
        upper, width = starts[old] + ease * (ends[new] - starts[old]), shared[old, new]
        alpha = 0.2 if width > 0.5 * shared[old].sum() else 0.6  # the rows that leave stand out
        ax.fill_between(
            x - 0.88 + 0.76 * along, upper, upper + width, color=colours[new], alpha=alpha, linewidth=0
        )
        starts[old] += width
        ends[new] += width


def _badge(ax: Axes, x: float, y: float, title: str, size: int) -> None:
    look: dict[str, Any] = {"ha": "center", "va": "center", "weight": "bold", "zorder": 4} | LITERAL
    text = ax.text(x, y, title, size=size, color=tones(ax).ink, **look)
    text.set_path_effects([withStroke(linewidth=2.5, foreground=tones(ax).paper)])
