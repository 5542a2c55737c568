"""whichk curve FILE"""

from pathlib import Path
from typing import Any

import click

from whichk.cli.console import screen_width, show, show_json, tell
from whichk.cli.options import FILE, check_outputs, json_option, plot_option, reading_options, rule_option
from whichk.rules.table import RULES, check_options

_METHODS = ["auto", *(rule.name for rule in RULES.values() if rule.family == "curve")]
_FIELDS = ("x", "y", "decisive", "reason", "shape", "method", "runners_up")


@click.command(no_args_is_help=True)
@click.argument("file", type=FILE)
@click.option(
    "--x", "-x", metavar="COLUMN", help="The default is the first of two columns of numbers, or 1, 2, 3, ..."
)
@click.option("--y", "-y", metavar="COLUMN", help="The default is the other column.")
@click.option("--method", default="auto", metavar="RULE", help=f"One of {', '.join(_METHODS)}.")
@click.option("--shape", metavar="SHAPE", help="Such as convex_decreasing. By default it is inferred.")
@rule_option
@reading_options
@plot_option
@json_option
def curve(
    file: Path,
    x: str | None,
    y: str | None,
    method: str,
    shape: str | None,
    option: dict[str, Any],
    plot: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find the elbow of any curve in a file."""
    from whichk.elbow import find_elbow
    from whichk.io.curve import read_curve
    from whichk.io.table import ReadOptions
    from whichk.rules.elbow import curve_rule
    from whichk.stored import plain
    from whichk.views.text import elbow_screen

    check_outputs([plot], [file])
    check_options(curve_rule(method), option)
    points = read_curve(file, x, y, ReadOptions(**reading))
    elbow = find_elbow(points.x, points.y, method, shape, **option)
    notes = [*points.notes, *elbow.notes]
    if as_json:
        show_json(plain({field: getattr(elbow, field) for field in _FIELDS} | {"notes": notes}))
    else:
        show(elbow_screen(elbow, points.x_name, points.y_name, notes, screen_width()))
    if plot:
        elbow.plot(names=(points.x_name, points.y_name), path=plot)
        tell(f"Wrote {plot}.")
