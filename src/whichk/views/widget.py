"""The report's controls in a notebook, with the choice readable in Python."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.describe.answers import Answer
from whichk.describe.description import Description
from whichk.describe.edits import EDITS
from whichk.describe.findings import Findings
from whichk.views import headings
from whichk.views.markup import macros, script, style
from whichk.views.notebook import summary_at
from whichk.views.pages import Page, key_of
from whichk.words import listing, printable, suggestion

try:
    import anywidget
    import traitlets
    from IPython.core.getipython import get_ipython
    from IPython.display import DisplayHandle

    from whichk.views.variables import commands
except ImportError as error:
    raise ImportError("The widget needs anywidget: pip install 'whichk[widget]'") from error


class Chooser(anywidget.AnyWidget):
    """`mode`, `rule`, `max_k` and `k` follow the controls, and setting them moves the controls."""

    _shell: Any = None  # the notebook's IPython, while it is asked to say when a cell has run
    _esm = script("edits.js", "widget.js")
    _style = traitlets.Unicode(style()).tag(sync=True)
    _key = traitlets.Unicode().tag(sync=True)  # of its still copy
    _article = traitlets.Unicode().tag(sync=True)
    _packed = traitlets.Unicode().tag(sync=True)
    _commands = traitlets.Dict().tag(sync=True)
    _still = traitlets.Dict().tag(sync=True)
    _names = traitlets.Dict().tag(sync=True)  # by the page's keys
    _edited = traitlets.Dict().tag(sync=True)  # the page's parts for edited clusters

    mode = traitlets.Enum(["auto", "manual"], "auto").tag(sync=True)
    rule = traitlets.Unicode().tag(sync=True)
    max_k = traitlets.CInt().tag(sync=True)
    k = traitlets.CInt(allow_none=True).tag(sync=True)

    @one_blas_thread()
    def __init__(
        self, result: Findings, clustering: Callable[[Findings, int], Any], k: int | None = None
    ) -> None:
        self._result, self._clustering = result, clustering
        self._display: DisplayHandle | None = None
        self._history: dict[int, list[Findings]] = {}  # by the k that the edits start from
        page = self._page = Page(result, k, True, lambda *_: None, live=True)
        names = page.data["names"]
        super().__init__(
            _article=str(page.article()), _packed=page.packed(), _names=names, _key=uuid4().hex, **page.start
        )
        self._find_commands()
        self._update_still()
        self.observe(self._follow_rule, ["mode", "rule", "max_k"])
        self.observe(self._follow_hand, "k")
        self.observe(self._update_still, [*page.start, "_names", "_edited"])
        self.on_msg(self._reply)
        if shell := get_ipython():  # any cell can give a variable to something else
            self._shell = shell
            shell.events.register("post_run_cell", self._find_commands)

    @property
    def shown(self) -> int:
        """The number of clusters on show: `k`, the segments where that is 1, or what edits made of it."""
        return self._findings.edited.k if self._findings.edited else self._start

    @property
    def clustering(self) -> Any:
        """The `Clustering` on show, with its edits and the names that were typed."""
        if self.k is None:
            raise ValueError(
                f"{self.rule} chose no k, so there are no clusters. Choose another rule, or set k."
            )
        return self._clustering(self._named, self.shown)

    @property
    def labels(self) -> np.ndarray:
        """One for each input row, of the clusters on show."""
        return self.clustering.labels

    @property
    def names(self) -> list[str] | None:
        """Those typed for the clusters on show, with its number for a cluster that has none."""
        typed = self._names.get(key_of(self._findings, self.shown), ())
        return (
            [name or str(i) for i, name in enumerate(typed)]
            if any(typed) and len(typed) == self.shown
            else None
        )

    def close(self) -> None:
        if self._shell:
            self._shell.events.unregister("post_run_cell", self._find_commands)
            self._shell = None
        super().close()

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
        self._display = self._display or DisplayHandle()
        self._display.display(self._still, raw=True)

    def _update_still(self, _: Any = None) -> None:
        still = macros("notebook.html").still(self._key, self._summary())
        self._still = {"text/html": str(still), "text/plain": repr(self)}
        if self._display:
            self._display.update(self._still, raw=True)

    def _summary(self) -> str:
        page, view = self._page, self._view
        heading = (
            headings.by_hand(view, self.shown, page.default)
            if self.mode == "manual"
            else headings.by_rule(view, self.rule, self._answer, self._nearest_top(), page.default)
        )
        return summary_at(view, heading, self.shown, self._names.get(key_of(view.result, self.shown)))

    def _find_commands(self, _: Any = None) -> None:
        latest = [steps[-1] for steps in self._history.values() if steps]
        wanted = [(self._result, k) for k in self._page.ks]
        wanted += [(each, each.edited.k) for each in latest if each.edited]
        self._commands = commands(self._result, self, wanted)

    def _reply(self, _: Any, message: Any, __: Any) -> None:
        """Any reply tells the page that Python is there."""
        self.send({})
        if (k := message.get("measure")) in self._page.ks:
            self.send({"k": k, "clusters": self._page.clusters(self._page.view, k, True)})
        if edit := message.get("edit"):
            problem = ""
            try:
                if message["key"] == key_of(self._findings, self.shown):  # else the page has moved on
                    self._edit(*edit)
            except ValueError as error:
                problem = printable(str(error))
            finally:
                self.send({"problem": problem})

    @one_blas_thread()
    def _edit(self, name: str, *numbers: int) -> None:
        start, named = self._start, self._named
        steps = self._history.setdefault(start, [])
        if name == "undo":
            del steps[-1:]
        else:
            made = EDITS[name](named, self.shown, *numbers)
            if named.edited:
                steps[-1] = named  # so that undoing brings its names back
            steps.append(made)
        key = f"{start}e"
        parts, names = (
            {other: value for other, value in each.items() if other != key}
            for each in (self._edited, self._names)
        )
        if steps:
            view = self._page.view.after(steps[-1])
            parts[key], names[key] = self._page.clusters(view, view.shown, True), view.names(view.shown)
        with self.hold_sync():
            self.mode = "manual"
            self.k, self._names, self._edited = start, names, parts
            self._find_commands()

    @property
    def _start(self) -> int:
        """The number of clusters on show before any edits."""
        return self.k if self.mode == "manual" and self.k else self._answer.shown

    @property
    def _findings(self) -> Findings:
        steps = self._history.get(self._start) if self.mode == "manual" else None
        return steps[-1] if steps else self._result

    @property
    def _named(self) -> Findings:
        findings, names = self._findings, self.names
        return findings.with_names(names, self.shown) if names else findings.without_names()

    @property
    def _view(self) -> Description:
        return self._page.view.after(self._findings) if self._findings.edited else self._page.view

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
