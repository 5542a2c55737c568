"""How well each partition follows a graph of nearest neighbours."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.graph import Graph
from whichk.select.criteria.borders import Facts
from whichk.select.criteria.kernels import rate_links

_RESOLUTIONS = np.geomspace(0.002, 40, 45)[:, None]


class Cuts(NamedTuple):
    """How a graph's edges lie across each candidate's clusters."""

    cut: np.ndarray  # the share of the edges that join two clusters
    concentration: np.ndarray  # the sum of the squared volumes
    conductance: np.ndarray  # the mean share of a cluster's edges that leave it
    worst_conductance: np.ndarray
    merging: np.ndarray  # the resolution below which two of the clusters would merge

    @classmethod
    def of(cls, graph: Graph, labels: np.ndarray) -> "Cuts":
        figures = np.zeros((len(labels), len(cls._fields)))
        for each, k, out in zip(labels, labels.max(axis=1) + 1, figures, strict=True):
            rate_links(*graph.links(each, k), out)
        return cls(*figures.T)


def on_graph(graph: Graph, labels: np.ndarray, ks: np.ndarray) -> Facts:
    """Modularity at resolution r is 1 - cut - r * concentration. A real level is best over a range of r."""
    cuts = Cuts.of(graph, labels)
    trace = 0.02 / labels.shape[1]  # a fraction of one edge, so that no cut at all has a logarithm
    costs = cuts.cut + _RESOLUTIONS * cuts.concentration + trace
    regret = np.log(costs / np.minimum(costs.min(axis=1, keepdims=True), _RESOLUTIONS + trace))
    saved = cuts.concentration[:, None] - cuts.concentration
    finer = (ks > ks[:, None]) & (saved > 0.03 * cuts.concentration[:, None])
    splitting = np.where(finer, (cuts.cut - cuts.cut[:, None]) / np.where(finer, saved, 1), 60).min(axis=1)
    splitting, merging = np.log(splitting.clip(0) + 0.003), np.log(cuts.merging + trace * ks**2)
    return {
        "cut": np.log(cuts.cut + trace),
        "conductance": np.log(cuts.conductance + trace * ks),
        "worst_conductance": np.log(cuts.worst_conductance + trace * ks),
        "merging": merging,
        "splitting": splitting,
        "lifetime": splitting - merging,
        "modularity": 1 - cuts.cut - cuts.concentration,
        "coarse_modularity": 1 - cuts.cut - 0.3 * cuts.concentration,
        "regret": np.log(regret.min(axis=0) + 0.01),
        "persistence": np.log(np.exp(-regret / 0.05).sum(axis=0) + 0.1),
        "loose_persistence": np.log(np.exp(-regret / 0.25).sum(axis=0) + 0.1),
    }
