"""Lines of Python that run as they stand, by the names that a notebook's variables have just now."""

from collections.abc import Iterable
from typing import Any

from IPython.core.getipython import get_ipython

from whichk.describe.command import Command, holds_share, python_choice, python_tail
from whichk.describe.findings import Findings
from whichk.views import wording
from whichk.views.pages import key_of


def commands(result: Findings, widget: object, wanted: Iterable[tuple[Findings, int]]) -> dict[str, Any]:
    """For the `wanted` clusters, by their keys. A line from the result will still work after a restart."""
    source, own, tail, found = _variable(result), _variable(widget), python_tail(result), {}
    for findings, k in wanted:
        command = Command(f"{own}.clustering", tail, has_names=True) if own else None
        if source and holds_share(findings, k):
            command = Command(source + python_choice(findings, k), tail)
        note = wording.widget_note(command, own)
        found[key_of(findings, k)] = {"command": command and vars(command), "note": note}
    return found


def _variable(value: object) -> str | None:
    """Its name in the notebook, or else its place in `Out`. Names with an underscore first soon change."""
    names = shell.user_ns if (shell := get_ipython()) else {}
    named = [(name, each) for name, each in list(names.items()) if not name.startswith("_")]
    shown = [(f"Out[{number}]", each) for number, each in names.get("_oh", {}).items()]
    return next((name for name, each in named + shown if each is value), None)
