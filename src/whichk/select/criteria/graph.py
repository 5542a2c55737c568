"""How well each partition follows a graph of nearest neighbours."""

import numpy as np

from whichk.geometry.graph import Graph
from whichk.select.network import Facts

_RESOLUTIONS = np.geomspace(0.002, 40, 45)[:, None]


def on_graph(graph: Graph, labels: np.ndarray) -> Facts:
    """Modularity at resolution r is 1 - cut - r * concentration. A real level is best over a range of r."""
    each = [graph.links(own, k) for own, k in zip(labels, labels.max(axis=1) + 1, strict=True)]
    cut = np.array([1 - links.trace() for links, _ in each]).clip(0)
    concentration = np.array([volumes @ volumes for _, volumes in each])
    trace = 0.02 / labels.shape[1]  # a fraction of one edge, so that no cut at all has a logarithm
    costs = cut + _RESOLUTIONS * concentration + trace
    regret = np.log(costs / np.minimum(costs.min(axis=1, keepdims=True), _RESOLUTIONS + trace))
    return {
        "cut": np.log(cut + trace),
        "ratio_cut": np.log((cut + trace) / (1 - concentration + trace)),
        "modularity": 1 - cut - concentration,
        "coarse_modularity": 1 - cut - 0.3 * concentration,
        "regret": np.log(regret.min(axis=0) + 0.01),
        "persistence": np.log(np.exp(-regret / 0.05).sum(axis=0) + 0.1),
        "loose_persistence": np.log(np.exp(-regret / 0.25).sum(axis=0) + 0.1),
    }
