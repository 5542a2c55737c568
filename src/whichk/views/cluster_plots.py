"""Plots of the clusters at one k, and of how they arise."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patheffects import withStroke

from whichk.describe.description import Description
from whichk.describe.profile import Profile
from whichk.kmeans.fits import Sample
from whichk.views.canvas import ACCENT, GRID, INK, LITERAL, MUTED, dress
from whichk.words import figure, printable, shorten

_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low_to_high", ["#bd9bd0", "#f7f7f7", "#78bf8a"])
_MOST_FEATURES = 12
_FEW = 8  # clusters, for which there is room to write values
_SPLIT_STEPS = 10


def scatter(ax: Axes, view: Description, k: int) -> None:
    plane, spots = view.plane, view.spots(k)
    dress(
        ax,
        view.caption(k, view.answer.one_group) + ("" if view.sample.complete else f", in {view.sampled}"),
        *plane.axes,
    )
    size = np.clip(7000 / len(plane.points), 5, 36)
    colours = np.array(view.colours(k))[view.labels(k)]
    ax.scatter(plane.points[:, 0], plane.points[:, 1], size, colours, alpha=0.8, linewidths=0)
    if k > 1:
        ax.update_datalim(spots)
        _number(ax, spots, 0.04 * plane.spans)
    ax.spines[:].set(visible=True, color=GRID)
    if plane.to_scale:
        ax.set_aspect("equal", adjustable="datalim")
    if not plane.in_units:
        ax.set_xticks([])
    if not plane.in_units or len(view.features) == 1:
        ax.set_yticks([])


def _number(ax: Axes, spots: np.ndarray, room: np.ndarray) -> None:
    """Each cluster's number at its spot, unless a larger cluster's is in the way."""
    taken = np.empty((0, 2))
    for cluster, spot in enumerate(spots):
        if np.isfinite(spot).all() and not (np.abs(taken - spot) < room).all(axis=1).any():
            taken = np.vstack([taken, spot])
            _badge(ax, spot[0], spot[1], cluster, 11 if len(spots) <= 12 else 7)


def profiles(ax: Axes, view: Description, k: int) -> None:
    """Lines for a series, and otherwise a grid of the features that differ most."""
    (_lines if view.is_series else _grid)(ax, view, view.profile(k), view.colours(k))


def _lines(ax: Axes, view: Description, profile: Profile, colours: list[str]) -> None:
    dress(ax, "Medians along the series", grid="y")
    steps = np.unique(np.linspace(0, len(view.features) - 1, 2000).round().astype(int))
    few = len(profile) <= _FEW
    for i, (medians, colour) in enumerate(zip(profile.medians(steps), colours, strict=True)):
        ax.plot(
            steps,
            medians,
            color=colour,
            linewidth=2 if few else 1,
            label=f"{i} ({_percent(profile.shares[i])})",
        )
    ticks = np.unique(np.linspace(0, steps[-1], 6).round().astype(int))
    ax.set_xticks(ticks, [shorten(view.features[i], 12) for i in ticks], **LITERAL)
    if few:
        ax.legend(
            frameon=False,
            fontsize=8,
            labelcolor=MUTED,
            handlelength=1,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )


def _grid(ax: Axes, view: Description, profile: Profile, colours: list[str]) -> None:
    k, shown = len(profile), profile.telling_features(_MOST_FEATURES)
    which = f", in {len(shown)} of {len(view.features):,} features" if len(shown) < len(view.features) else ""
    dress(ax, f"Medians{which}", "green is above average, purple below")
    columns, rows = np.arange(k + 1) - 0.5, np.arange(len(shown) + 1) - 0.5
    deviations = profile.deviations[:, shown].T
    ax.pcolormesh(
        columns, rows, deviations, cmap=_LOW_TO_HIGH, vmin=-2, vmax=2, ec="white", lw=1 if k <= 30 else 0
    )
    band = 0.03 * len(shown)
    ax.bar(range(k), band, 0.94, len(shown) - 0.5 + band / 3, color=colours)
    if k <= _FEW:
        for (cluster, row), value in np.ndenumerate(profile.medians(shown)):
            ax.text(
                cluster, row, figure(value), ha="center", va="center", fontsize=9 if k <= 5 else 7, color=INK
            )
    ticks = range(0, k, -(-k // 18))
    ax.set_xticks(ticks, [f"{i}\n{_percent(profile.shares[i])}" if k <= 12 else str(i) for i in ticks])
    ax.set_yticks(range(len(shown)), [printable(shorten(profile.features[i], 24)) for i in shown], **LITERAL)
    ax.set(xlim=(-0.5, k - 0.5), ylim=(len(shown) - 0.5 + 1.4 * band, -0.5))


def silhouette(ax: Axes, view: Description, k: int) -> None:
    labels, weights = view.labels(k), view.sample.weights / view.sample.weights.sum()
    widths = silhouette_widths(view.sample, labels)
    mean = weights @ widths
    title = f"Silhouettes: mean {mean:.2f}" + ("" if view.sample.complete else f", in {view.sampled}")
    dress(ax, title, "how much nearer a row is to its own cluster than to the next", "cluster", grid="x")
    top = 0.0
    ticks: dict[float, str] = {}
    for cluster, colour in enumerate(view.colours(k)):
        members = np.flatnonzero(labels == cluster)
        members = members[np.argsort(-widths[members])]
        edges = top + np.append(0, np.cumsum(weights[members]))
        if len(members):
            ax.stairs(widths[members], edges, orientation="horizontal", fill=True, color=colour, linewidth=0)
        if (middle := (top + edges[-1]) / 2) > max(ticks, default=-1) + 0.045:
            ticks[middle] = str(cluster)
        top = edges[-1] + 0.1 / k
    ax.axvline(mean, color=INK, linewidth=1, linestyle="--")
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set(xlim=(min(widths.min() - 0.02, -0.02), 1), ylim=(top, -0.02))


def silhouette_widths(sample: Sample, labels: np.ndarray) -> np.ndarray:
    """Each row's own, where the rule keeps only their mean. They are 0 where there is no other cluster."""
    from sklearn.metrics import euclidean_distances

    own = np.unique(labels, return_inverse=True)[1]
    rows, weights = np.arange(len(own)), sample.weights
    members = np.eye(own.max() + 1)[own] * weights[:, None]
    sums, sizes = euclidean_distances(sample.rows - sample.rows.mean(axis=0)) @ members, members.sum(axis=0)
    others = sizes[own] - (np.minimum(weights, 1) if sample.complete else weights)
    inside = sums[rows, own] / np.where(others > 0, others, 1)
    sums[rows, own] = np.inf
    outside = (sums / sizes).min(axis=1)
    larger = np.maximum(inside, outside)
    defined = (others > 0) & (larger > 0) & np.isfinite(larger)
    return np.divide(outside - inside, larger, out=np.zeros(len(own)), where=defined)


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
    ax.get_xticklabels()[ks.index(k)].set(color=ACCENT, fontweight="bold", fontsize=12)
    ax.set(yticks=[], ylim=(1.16, -0.01), xlim=(-0.3, len(ks) - 0.7))


def _column(ax: Axes, x: int, sizes: np.ndarray, order: np.ndarray, colours: list[str]) -> np.ndarray:
    """Stacks the clusters in this order, and gives the top of each."""
    gap = 0.15 / max(len(sizes) - 1, 6)
    tops = np.empty(len(sizes))
    tops[order] = np.cumsum(sizes[order] + gap) - sizes[order] - gap + (0.15 - gap * (len(sizes) - 1)) / 2
    ax.bar(x, sizes, 0.24, tops, color=colours, zorder=3)
    for cluster in np.flatnonzero(sizes > 0.045).tolist():
        _badge(ax, x, tops[cluster] + sizes[cluster] / 2, cluster, 7)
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


def _badge(ax: Axes, x: float, y: float, cluster: int, size: int) -> None:
    text = ax.text(
        x, y, str(cluster), ha="center", va="center", size=size, weight="bold", color=INK, zorder=4
    )
    text.set_path_effects([withStroke(linewidth=2.5, foreground="white")])


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
