"""The templates, styles and scripts in page/."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from whichk.describe.colours import ink_on
from whichk.views import wording
from whichk.words import printable

_SHARED = ("elements.js", "charts.js", "scatter.js", "controls.js", "names.js", "page.js")


def style() -> str:
    return _environment().get_template("page.css").render()


def script(*own: str) -> str:
    """The report and the widget share all of it but their `own` files, of which the last calls `mount`."""
    return "\n".join((files("whichk.views") / "page" / name).read_text("utf-8") for name in (*_SHARED, *own))


@cache
def macros(name: str) -> Any:
    """Those of one template. They escape every text that they are given."""
    return _environment().get_template(name).module


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("whichk.views", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["words"] = wording.LABELS
    environment.filters["question_and_answer"] = wording.question_and_answer
    environment.filters |= {"percent": wording.percent, "printable": printable, "ink": ink_on}
    return environment
