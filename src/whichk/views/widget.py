"""The report's controls in a notebook, with the choice readable in Python."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from whichk.describe.findings import Findings
from whichk.views.report import asset, page_data, script
from whichk.words import listing, suggestion

try:
    import anywidget
    import traitlets
except ImportError as error:
    raise ImportError("The widget needs anywidget: pip install 'whichk[widget]'") from error


class Chooser(anywidget.AnyWidget):
    """`mode`, `rule`, `max_k` and `k` follow the controls, and setting them moves the controls."""

    _esm = script("widget.js")
    _style = traitlets.Unicode(asset("report.css")).tag(sync=True)
    _page = traitlets.Unicode().tag(sync=True)

    mode = traitlets.Enum(["auto", "manual"], "auto").tag(sync=True)
    rule = traitlets.Unicode().tag(sync=True)
    max_k = traitlets.CInt().tag(sync=True)
    k = traitlets.CInt(allow_none=True).tag(sync=True)

    def __init__(self, result: Findings, labels_at: Callable[[int], Any], k: int | None = None) -> None:
        page = page_data(result, k, members=True)
        self._labels_at, self._answers, self._ks = labels_at, page["answers"], page["ks"]
        super().__init__(_page=json.dumps(page, separators=(",", ":")), **page["start"])
        self.observe(self._follow_rule, ["mode", "rule", "max_k"])
        self.observe(self._follow_hand, "k")

    @property
    def labels(self) -> np.ndarray:
        """One for each input row, at `k`."""
        if self.k is None:
            raise ValueError(
                f"{self.rule} chose no k, so there are no labels. Choose another rule, or set k."
            )
        return self._labels_at(self.k)

    @property
    def _answer(self) -> dict[str, Any]:
        cuts = self._answers[self.rule]
        return cuts.get(self.max_k) or next(iter(cuts.values()))  # a slow rule has only one

    def _follow_rule(self, _: Any) -> None:
        if self.mode == "auto":
            self.k = self._answer["k"]
        elif self.k is None:
            self.k = self._answer["shown"]

    def _follow_hand(self, _: Any) -> None:
        if self.k != self._answer["k"]:
            self.mode = "manual"

    @traitlets.validate("rule")
    def _known_rule(self, proposal: Any) -> str:
        if proposal.value not in self._answers:
            raise ValueError(
                f"The widget has no rule {proposal.value!r}. {suggestion(proposal.value, self._answers)}"
            )
        return proposal.value

    @traitlets.validate("k", "max_k")
    def _known_k(self, proposal: Any) -> int | None:
        name, value = proposal.trait.name, proposal.value
        known = self._ks if name == "k" else sorted(set().union(*self._answers.values()))
        if value is not None and value not in known:
            raise ValueError(f"{name} must be one of {listing(known, 3)}, up to {known[-1]}; not {value}.")
        return value
