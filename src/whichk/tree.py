"""A short decision tree that stands in for a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.describe.branches import Branches, Node
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.new_rows import read_rows
from whichk.prepare.values import Values
from whichk.rows.base import dense
from whichk.words import printable


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A few questions that give most rows their cluster. It prints as text, in the input's units and words.

    Attributes
    ----------
    fidelity : float
        The share of rows to which it gives their own cluster, among those that it was not fitted to.
    columns : list of str
        Those that it asks about, which are all that new rows need.
    """

    _branches: Branches
    names: tuple[str, ...] = ()

    @property
    def fidelity(self) -> float:
        return self._branches.fidelity

    @property
    def columns(self) -> list[str]:
        return self._branches.columns

    def predict(self, data: Any, **reading: Any) -> Any:
        """Label new rows. Each gets a cluster, as a gap has its side of every question.

        Parameters
        ----------
        data : array, data frame, Dask collection or path
        **reading
            As for `Model.predict`.

        Returns
        -------
        array of int
        """
        encoder, run = self._branches.encoder, Run.of()
        if encoder.named and not isinstance(data, np.ndarray):
            encoder = self._asking
        places = {name: encoder.features.index(name) for name in self.columns}
        parts = read_rows(encoder, data, run, **reading).parts
        return parts.then(partial(_labels, self._branches.root, places)).labels(run)

    def to_sql(self, table: str | Sequence[str], *, as_of: Any = None) -> str:
        """A short query that labels the rows of a database table as `predict` would.

        Parameters
        ----------
        table, as_of
            As for `Model.to_sql`.

        Returns
        -------
        str
        """
        from whichk.describe.sql import tree_query

        return tree_query(self._asking, self._branches.root, self.names, table, as_of)

    def __repr__(self) -> str:
        root = self._branches.root
        lead = f"This tree gives {self.fidelity:.0%} of new rows their own cluster."
        return "\n".join(map(printable, [lead, *(self._lines(root) if root.check else [self._leaf(root)])]))

    def _lines(self, node: Node) -> Iterator[str]:
        for last, (words, side) in enumerate(node.branches()):
            yield f"{'└─' if last else '├─'} {words}" + ("" if side.check else f" → {self._leaf(side)}")
            yield from (("   " if last else "│  ") + line for line in self._lines(side))

    def _leaf(self, node: Node) -> str:
        name = self.names[node.cluster] if self.names else str(node.cluster)
        title = name if name != str(node.cluster) else f"cluster {name}"
        return f"{title} ({f'{node.share:.0%}' if node.share >= 0.005 else 'under 1%'})"

    @property
    def _asking(self) -> Encoder:
        """Reads no more than the tree asks about."""
        encoder = self._branches.encoder
        names = tuple(self.columns) or encoder.features[:1]
        return replace(
            encoder,
            features=names,
            events=encoder.events and encoder.events.only(names),
            genes=encoder.genes and replace(encoder.genes, names=names),
        )


def _labels(root: Node, places: dict[str, int], part: Values) -> np.ndarray:
    columns = dense(part.features[:, list(places.values())]).T
    return root.labels(dict(zip(places, columns, strict=True)), len(part))
