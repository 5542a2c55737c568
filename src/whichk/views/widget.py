"""The report's controls in a notebook, with the choice readable in Python."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.describe.answers import Answer
from whichk.describe.command import Command, holds_share
from whichk.describe.findings import Findings
from whichk.views import wording
from whichk.views.markup import macros, script, style
from whichk.views.notebook import summary_at
from whichk.views.pages import Page
from whichk.words import listing, suggestion

try:
    import anywidget
    import traitlets
    from IPython.core.getipython import get_ipython
    from IPython.display import DisplayHandle
except ImportError as error:
    raise ImportError("The widget needs anywidget: pip install 'whichk[widget]'") from error


class Chooser(anywidget.AnyWidget):
    """`mode`, `rule`, `max_k` and `k` follow the controls, and setting them moves the controls."""

    _esm = script("widget.js")
    _style = traitlets.Unicode(style()).tag(sync=True)
    _key = traitlets.Unicode().tag(sync=True)  # of its still copy
    _article = traitlets.Unicode().tag(sync=True)
    _packed = traitlets.Unicode().tag(sync=True)
    _commands = traitlets.Dict().tag(sync=True)
    _names = traitlets.Dict().tag(sync=True)  # by k, as JSON has it

    mode = traitlets.Enum(["auto", "manual"], "auto").tag(sync=True)
    rule = traitlets.Unicode().tag(sync=True)
    max_k = traitlets.CInt().tag(sync=True)
    k = traitlets.CInt(allow_none=True).tag(sync=True)

    @one_blas_thread()
    def __init__(self, result: Findings, labels_at: Callable[[int], Any], k: int | None = None) -> None:
        self._result, self._labels_at = result, labels_at
        self._still: DisplayHandle | None = None
        page = self._page = Page(result, k, True, lambda _: None, live=True)
        names = {str(len(result.names)): list(result.names)} if result.names else {}
        super().__init__(
            _article=str(page.article()), _packed=page.packed(), _names=names, _key=uuid4().hex, **page.start
        )
        self._find_commands()
        self.observe(self._follow_rule, ["mode", "rule", "max_k"])
        self.observe(self._follow_hand, "k")
        self.observe(self._update_still, [*page.start, "_names"])
        self.on_msg(self._reply)

    @property
    def shown(self) -> int:
        """The number of clusters on show: `k`, or the practical segments where the rule finds one group."""
        return self.k if self.mode == "manual" and self.k else self._answer.shown

    @property
    def labels(self) -> np.ndarray:
        """One for each input row, of the clusters on show."""
        if self.k is None:
            raise ValueError(
                f"{self.rule} chose no k, so there are no labels. Choose another rule, or set k."
            )
        return self._labels_at(self.shown)

    @property
    def names(self) -> list[str] | None:
        """Those typed for the clusters on show, with its number for a cluster that has none."""
        typed = self._names.get(str(self.shown), ())
        return [name or str(i) for i, name in enumerate(typed)] if any(typed) else None

    def __repr__(self) -> str:
        return f"Chooser(mode={self.mode!r}, rule={self.rule!r}, max_k={self.max_k}, k={self.k})"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/html": self._summary()}, metadata

    def _ipython_display_(self) -> None:
        """A saved notebook lacks the widget's model, so a still copy follows, which the live one hides."""
        self._find_commands()
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        DisplayHandle().display(data | {"text/plain": ""}, metadata=metadata, raw=True)
        self._still = self._still or DisplayHandle()
        self._still.display(self._still_copy(), raw=True)

    def _update_still(self, _: Any) -> None:
        if self._still:
            self._still.update(self._still_copy(), raw=True)

    def _still_copy(self) -> dict[str, str]:
        still = macros("notebook.html").still(self._key, self._summary())
        return {"text/html": str(still), "text/plain": repr(self)}

    def _summary(self) -> str:
        page = self._page
        heading = (
            wording.by_hand(page.view, self.shown, page.arbitrary)
            if self.mode == "manual"
            else wording.by_rule(page.view, self._answer, self.max_k, page.arbitrary)
        )
        return summary_at(page.view, heading, self.shown, self._names.get(str(self.shown)))

    def _find_commands(self) -> None:
        """A line that runs as it stands, with the notebook's own name for the result or the widget."""
        result, own, commands = _variable(self._result), _variable(self), {}
        for k in self._page.ks:
            command = None
            if result and holds_share(self._result, k):
                command = Command(f"{result}.at({k})", ".labels")
            commands[str(k)] = {
                "command": command and vars(command),
                "note": wording.command_note(command, own),
            }
        self._commands = commands

    def _reply(self, _: Any, message: Any, __: Any) -> None:
        """Any reply tells the page that Python is there."""
        self.send({})
        if (k := message.get("measure")) in self._page.ks:
            self.send({"k": k, "clusters": self._page.clusters(k, True)})

    @property
    def _answer(self) -> Answer:
        return self._page.answers[self.rule][self._nearest_top()]

    def _nearest_top(self) -> int:
        return min(self._page.answers[self.rule], key=lambda top: abs(top - self.max_k))

    def _follow_rule(self, change: Any) -> None:
        self.max_k = self._nearest_top()
        if self.mode == "auto":
            self.k = self._answer.k
        elif change["name"] == "mode" and self.k in (None, self._answer.k) and not self._property_lock:
            self.k = self._answer.shown

    def _follow_hand(self, _: Any) -> None:
        if self.k is None:
            self.mode, self.k = "auto", self._answer.k
        elif self.k != self._answer.k:
            self.mode = "manual"

    @traitlets.validate("rule")
    def _known_rule(self, proposal: Any) -> str:
        if proposal.value not in (known := self._page.answers):
            raise ValueError(
                f"The widget has no rule {proposal.value!r}. {suggestion(proposal.value, known)}"
            )
        return proposal.value

    @traitlets.validate("k", "max_k")
    def _known_k(self, proposal: Any) -> int | None:
        name, value = proposal.trait.name, proposal.value
        known = self._page.ks if name == "k" else sorted(self._page.answers[self.rule])
        if value is None or value in known:
            return value
        if len(known) == 1 and name == "max_k":
            raise ValueError(f"{self.rule} was run with max_k = {known[0]} only. Set a quick rule first.")
        raise ValueError(f"{name} must be one of {listing(known, 3)}, up to {known[-1]}; not {value}.")


def _variable(value: object) -> str | None:
    """Its name in the notebook. Those that start with an underscore are IPython's, and soon change."""
    shell = get_ipython()
    names = list(shell.user_ns.items()) if shell else []
    return next((name for name, each in names if each is value and not name.startswith("_")), None)
