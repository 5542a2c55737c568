"""Figures and axes for the plots. The look is set on each artist, never in matplotlib's own settings."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from whichk.io.output import PathLike, atomically
from whichk.views.suffixes import checked_suffix

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for text that holds the user's names


class Tones(NamedTuple):
    paper: str
    ink: str
    muted: str
    faint: str
    grid: str
    accent: str
    low_to_high: tuple[str, str, str]


_LIGHT = Tones(
    "white", "#1c2430", "#5c6675", "#9aa5b3", "#e6e9ee", "#0a7564", ("#bd9bd0", "#f7f7f7", "#78bf8a")
)
_DARK = Tones(
    "black", "#e6eaf0", "#b0b9c6", "#7c8796", "#353c46", "#5fd3bc", ("#6f4796", "#22272e", "#257040")
)


def tones(surface: Axes | Figure) -> Tones:
    """Those that can be read on its background, whichever style set that."""
    *colour, opacity = to_rgba(surface.get_facecolor())
    if opacity < 0.5:
        return tones(surface.figure.figure) if isinstance(surface, Axes) else _LIGHT
    return _DARK if sum(colour) < 1.3 else _LIGHT


class Sheet(Figure):
    def _repr_mimebundle_(self, **_: Any) -> None:
        """A notebook is about to show this as a cell's value, so must not show it again as an open one."""
        import matplotlib.pyplot as plt

        if "inline" in plt.get_backend():
            plt.close(self)


def new_figure(size: tuple[float, float], for_file: bool) -> Figure:
    """One for a file stays out of pyplot. Any other is there for `plt.show()` or a notebook to show."""
    look: dict[str, Any] = {"figsize": size, "layout": "constrained"}
    if for_file:
        return Figure(**look)
    import matplotlib.pyplot as plt

    return plt.figure(FigureClass=Sheet, **look)


def save(figure: Figure, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    with atomically(path, inputs) as draft:
        figure.savefig(draft, format=checked_suffix(path, "plot")[1:], dpi=150)


def dress(ax: Axes, title: str, x: str = "", y: str = "", grid: str | None = None) -> None:
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", color=tones(ax).ink, **LITERAL)
    ax.set_xlabel(x, fontsize=9, color=tones(ax).muted, **LITERAL)
    ax.set_ylabel(y, fontsize=9, color=tones(ax).muted, **LITERAL)
    ax.tick_params(which="both", colors=tones(ax).muted, labelsize=9, length=0, pad=4)
    ax.spines[:].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=tones(ax).grid, linewidth=0.8)  # type: ignore[arg-type]
