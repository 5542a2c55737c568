"""The criteria of every partition, gathered as the network of partitions reads them."""

import numpy as np

from whichk.geometry.table import GEOMETRIES
from whichk.select.context import Context
from whichk.select.counts import Counts
from whichk.select.criteria.agreement import along_steps
from whichk.select.criteria.graph import on_graph
from whichk.select.criteria.likelihood import as_ellipses
from whichk.select.network import Facts, Inputs, log_odds
from whichk.select.propose import ROUND, Partitions

_STEPPED_ROWS = 500
_GRAPHS = ("plain", "mutual", "whitened")
_LIKELIHOODS = ("calinski_harabasz", "shared_icl", "own_icl")
_ON_GRAPHS = [f"{graph}_{name}" for graph in _GRAPHS for name in ("modularity", "persistence")]
# Each of these names its best partition, and the others are scored by their agreement with that one.
_VOTERS = (*_LIKELIHOODS, "least_separation", *_ON_GRAPHS, *(f"{each}_coarse_modularity" for each in _GRAPHS))
_FOLLOWED = (
    *("inertia", "own_icl", "shared_icl", "least_separation", "smallest", "agreement"),
    *(f"{graph}_{name}" for graph in _GRAPHS for name in ("ratio_cut", "cut")),
)


def partition_inputs(context: Context, counts: Counts, partitions: Partitions) -> Inputs:
    """One row for each partition."""
    labels, ks, agreement = partitions.labels, partitions.ks, partitions.agreement
    few = np.s_[:: labels.shape[1] // _STEPPED_ROWS + 1]
    columns = as_ellipses(labels, context.placed.places) | along_steps(
        labels[:, few], context.placed.rows[few]
    )
    for graph in _GRAPHS:
        facts = on_graph(getattr(context.graphs, graph).hierarchy.graph, labels)
        columns |= {f"{graph}_{name}": values for name, values in facts.items()}
    votes = {f"vote_{name}": agreement[columns[name].argmax()] for name in _VOTERS}
    columns |= votes | {"votes": np.mean(list(votes.values()), axis=0)} | _among_rivals(partitions)
    for name in _LIKELIHOODS:
        columns[name] = np.log(columns[name].max() - columns[name] + 0.02)
    for name in ("least_separation", *_ON_GRAPHS, "votes", "agreement"):
        columns[f"{name}_behind"] = columns[name].max() - columns[name]
    columns |= _along_k(partitions, columns) | _by_k_means(partitions, counts)
    return Inputs.of(columns | _of_data(context, counts), len(ks))


def _among_rivals(partitions: Partitions) -> Facts:
    """A partition that other methods also find is likelier to be real."""
    ks, variants, kinds, agreement = (
        partitions.ks,
        partitions.variants,
        partitions.kinds,
        partitions.agreement,
    )
    names = np.array(list(dict.fromkeys(variants)))
    best = np.array([agreement[variants == name].max(axis=0) for name in names])
    foreign, twins = names[:, None] != variants, (ks[:, None] == ks) & (variants[:, None] != variants)
    mean = best.sum(axis=0, where=foreign) / foreign.sum(axis=0).clip(1)
    at_k = agreement.sum(axis=1, where=twins) / twins.sum(axis=1).clip(1)
    return {
        "agreement": mean,
        "best_agreement": best.max(axis=0, where=foreign, initial=0),
        "agreement_with_round": best[0],
        "agreement_at_k": np.where(twins.any(axis=1), at_k, mean),
        "centrality": np.average(agreement, axis=1, weights=1 / ks),
        "log_k": np.log(ks),
        "is_two": ks == 2,
        "lost": np.log(ks / (partitions.labels.max(axis=1) + 1)),
        **{f"is_{name}": kinds == name for name, row in GEOMETRIES.items() if row.variants},
    }


def _along_k(partitions: Partitions, columns: Facts) -> Facts:
    """How the criteria change from the variant's previous k, and on to its next: the elbows."""
    own, alike = np.arange(len(partitions.ks)), partitions.variants[1:] == partitions.variants[:-1]
    before, after = own - np.r_[False, alike], own + np.r_[alike, False]
    facts = {"like_after": partitions.agreement[own, after], "like_before": partitions.agreement[own, before]}
    for name in _FOLLOWED:
        facts[f"{name}_after"] = np.arcsinh(2 * (columns[name][after] - columns[name]))
        facts[f"{name}_before"] = np.arcsinh(2 * (columns[name] - columns[name][before]))
    return facts


def _by_k_means(partitions: Partitions, counts: Counts) -> Facts:
    """What the fits of k-means say of each partition's k, and of partitions like it."""
    ks, agreement = partitions.ks, partitions.agreement
    blobs, shapes = (np.r_[0, each, np.zeros(ks.max())] for each in (counts.blobs, counts.shapes))
    odds = np.where(partitions.variants == ROUND, blobs[ks], 0)
    return {
        "blobs": blobs[ks],
        "log_blobs": np.log(blobs[ks] + 1e-3),
        "log_shapes": np.log(shapes[ks] + 1e-3),
        "at_most_k": np.cumsum(blobs + shapes)[ks],
        "like_blobs": np.einsum("ij,j->i", agreement, odds),
        "like_likeliest_blobs": agreement[odds.argmax()],
    }


def _of_data(context: Context, counts: Counts) -> dict[str, float]:
    sample, radii = context.placed, np.log(context.graphs.radii + 1e-9)
    spread = np.atleast_2d(np.cov(sample.places.T)) + 1e-30
    return {
        "rows": np.log(len(sample)),
        "columns": np.log(sample.space.width),
        "unit": sample.space.unit,
        "none": log_odds(counts.blobs[0] + counts.shapes[0], 1e-3),
        "any_shapes": log_odds(counts.shapes.sum(), 1e-3),
        "likeliest_blobs": log_odds(counts.blobs[1:].max(), 1e-3),
        "valley": counts.criteria.data["valley"],
        "jitter": counts.criteria.data["jitter"],
        "local_dimension": -np.log(np.mean(radii[:, -1:] - radii) + 1e-3),
        "dimension": np.log(spread.trace() ** 2 / (spread**2).sum()),
    }
