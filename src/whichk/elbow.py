"""`whichk.find_elbow`: the elbow of any curve."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from whichk.rules.choice import Refusal
from whichk.rules.elbow import Bend, curve_rule, sorted_points

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from whichk.io.output import PathLike


class Elbow(Bend):
    """Where a curve bends.

    Attributes
    ----------
    x, y : float or None
        The point at the elbow, or None if the curve has none.
    reason : str
        Why the elbow is there, or why there is none.
    decisive : bool
        False for an elbow that hardly stands out.
    shape : str or None
        The shape that was given or inferred.
    runners_up : tuple of float
        The next best x, best first.
    scores : dict
        The method's score at each x that has one.
    notes : tuple of str
        What to beware of.
    """

    def plot(
        self,
        *,
        ax: "Axes | None" = None,
        names: tuple[str, str] = ("x", "y"),
        log: bool = False,
        path: "PathLike | None" = None,
    ) -> "Axes":
        """Draw the curve with its elbow marked.

        Parameters
        ----------
        ax : Axes, optional
            Draw on these axes.
        names : pair of str
            The labels of the axes.
        log : bool
            Draw y on a log scale.
        path : path, optional
            Write a .png, .svg or .pdf file.

        Returns
        -------
        Axes
        """
        from whichk.views.plots import plot_elbow

        return plot_elbow(self, ax, names, log, path)


def find_elbow(
    x: ArrayLike, y: ArrayLike, method: str = "auto", shape: str | None = None, **options: Any
) -> Elbow:
    """Find the elbow, or knee, of a curve.

    Parameters
    ----------
    x, y : array-like
        Three or more points, in any order.
    method : str
        "auto", which copes with noise and stays put as the tail grows, or a published curve rule such as
        "kneedle".
    shape : str, optional
        "convex_decreasing", "convex_increasing", "concave_increasing" or "concave_decreasing". By default
        it is inferred.
    **options
        The options of the rule.

    Returns
    -------
    Elbow
    """
    try:
        return Elbow(curve_rule(method), *sorted_points(x, y), shape, options)
    except Refusal as refusal:
        raise ValueError(f"{method} {refusal}") from None
