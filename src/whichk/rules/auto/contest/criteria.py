"""The criteria by which candidates are ranked, as the network reads them."""

from typing import Any, NamedTuple

import numpy as np

from whichk.geometry.graph import Graph
from whichk.geometry.means import Summable, covariances, pooled, squared_spans, whitening, with_products
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.variants import Variants
from whichk.rules.auto.contest.candidates import ROUND, Candidates
from whichk.rules.auto.contest.kernels import rate_links
from whichk.rules.auto.network import Inputs
from whichk.rules.auto.weighing import Weighed

Columns = dict[str, Any]

_RESOLUTIONS = np.geomspace(0.002, 40, 45)[:, None]
_LEADING = 6  # directions, in which each cluster's own covariance is measured
_GRAPHS = ("plain", "mutual", "whitened")
# Each of these names its best candidate, and the others are scored by their agreement with that one.
_LIKELIHOODS = ("calinski_harabasz", "shared_icl", "own_icl")
_ON_GRAPHS = ("modularity", "coarse_modularity", "persistence", "lifetime")
_VOTERS = (
    *_LIKELIHOODS,
    "least_separation",
    *(f"{graph}_{name}" for graph in _GRAPHS for name in _ON_GRAPHS),
)
_FOLLOWED = (
    *("inertia", "own_icl", "shared_icl", "least_separation", "smallest", "agreement"),
    *(f"{graph}_{name}" for graph in _GRAPHS for name in ("merging", "cut")),
)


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


def candidate_inputs(candidates: Candidates, variants: Variants, weighed: Weighed) -> Inputs:
    columns = _as_ellipses(candidates.labels, variants.sample)
    for name in _GRAPHS:
        cuts = Cuts.of(getattr(variants, name).hierarchy.graph, candidates.labels)
        columns |= {
            f"{name}_{key}": each
            for key, each in _on_graph(cuts, candidates.ks, len(variants.sample)).items()
        }
    votes = {f"vote_{name}": candidates.agreement[columns[name].argmax()] for name in _VOTERS}
    columns |= votes | {"votes": np.mean(list(votes.values()), axis=0)} | _among_rivals(candidates)
    for name in _LIKELIHOODS:
        columns[name] = np.log(columns[name].max() - columns[name] + 0.02)
    for name in (
        *(each for each in _VOTERS if "coarse" not in each and each not in _LIKELIHOODS),
        "votes",
        "agreement",
    ):
        columns[f"{name}_behind"] = columns[name].max() - columns[name]
    columns |= _by_k_means(candidates, weighed) | _of_data(variants, weighed)
    return Inputs.of(columns | _along_k(candidates, columns), len(candidates.ks))


def _as_ellipses(labels: np.ndarray, sample: PlacedSample) -> Columns:
    """Sizes, separations and likelihoods. Clusters of all candidates lie end to end, for NumPy's sake."""
    n_rows, width = sample.places.shape
    centred = sample.places - sample.places.mean(axis=0)
    scatter = np.einsum("ij,ik->jk", centred, centred) + 1e-30
    leading = centred @ np.linalg.eigh(scatter)[1][:, ::-1][:, :_LEADING]
    few, summable = leading.shape[1], Summable(np.hstack([centred, with_products(leading)]))
    each = [summable.sizes_and_means(own) for own in labels]
    ks = np.array([len(sizes) for sizes, _ in each])
    starts, sizes = np.cumsum(ks) - ks, np.concatenate([sizes for sizes, _ in each])
    shares = sizes / n_rows

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat((values.T * shares).T, starts)

    within = scatter - np.array([(means[:, :width].T * own) @ means[:, :width] for own, means in each])
    whitenings = whitening(pooled(within, scatter, n_rows))
    apart = np.concatenate(
        [_nearest_spans(means[:, :width] @ own) for (_, means), own in zip(each, whitenings, strict=True)]
    )
    own = covariances(np.concatenate([means[:, width:] for _, means in each]), few)
    trust = (sizes / (sizes + few))[:, None, None]
    own = trust * own + (1 - trust) * mean(own).repeat(ks, axis=0) + 1e-6 * np.eye(few)
    volumes, entropy = np.linalg.slogdet(own)[1] / 2, -mean(np.log(shares))
    left = (np.einsum("cii->c", within) / scatter.trace()).clip(1e-9, 1 - 1e-9)
    price = ks * np.log(n_rows) / (2 * n_rows)  # of one more parameter in each cluster
    return {
        "evenness": entropy - np.log(ks),
        "smallest": np.log(np.minimum.reduceat(shares, starts) * ks),
        "fewest_rows": np.log(np.minimum.reduceat(sizes, starts)),
        "separation": mean(apart),
        "least_separation": np.minimum.reduceat(apart, starts),
        "inertia": np.log(left),
        "calinski_harabasz": np.log((1 - left) / left * np.maximum(n_rows - ks, 1) / (ks - 1)),
        "shared_icl": np.log(np.einsum("cii->ci", whitenings)).sum(axis=1) - entropy - price * (width + 1),
        "own_icl": -mean(volumes) - entropy - price * (few + 1) * (few + 2) / 2,
        "unlike_volumes": np.sqrt(mean((volumes - mean(volumes).repeat(ks)) ** 2)) / few,
    }


def _nearest_spans(means: np.ndarray) -> np.ndarray:
    """The logarithm of each mean's distance from the nearest other."""
    return np.log(squared_spans(means).min(axis=1).clip(1e-6)) / 2


def _on_graph(cuts: Cuts, ks: np.ndarray, n_rows: int) -> Columns:
    """Modularity at resolution r is 1 - cut - r * concentration. A real level is best over a range of r."""
    trace = 0.02 / n_rows  # a fraction of one edge, so that no cut at all has a logarithm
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


def _among_rivals(candidates: Candidates) -> Columns:
    """A partition that other methods also find is likelier to be real."""
    agreement, ks, variants = candidates.agreement, candidates.ks, candidates.variants
    names = np.array(list(dict.fromkeys(variants)))
    best, foreign = (
        np.array([agreement[variants == name].max(axis=0) for name in names]),
        names[:, None] != variants,
    )
    twins = (ks[:, None] == ks) & (variants[:, None] != variants)
    mean = (best * foreign).sum(axis=0) / foreign.sum(axis=0).clip(1)
    return {
        "agreement": mean,
        "best_agreement": (best * foreign).max(axis=0),
        "agreement_with_round": best[0],
        "agreement_at_k": np.where(
            twins.any(axis=1), (agreement * twins).sum(axis=1) / twins.sum(axis=1).clip(1), mean
        ),
        "centrality": np.average(agreement, axis=1, weights=1 / ks),
        "log_k": np.log(ks),
        "is_two": ks == 2,
        "is_round": variants == ROUND,
        "is_connected": np.isin(variants, _GRAPHS),
        "lost": np.log(ks / (candidates.labels.max(axis=1) + 1)),
    }


def _along_k(candidates: Candidates, columns: Columns) -> Columns:
    """How the criteria change from the variant's previous k, and on to its next: the elbows."""
    own, alike = np.arange(len(candidates.ks)), candidates.variants[1:] == candidates.variants[:-1]
    before, after = own - np.r_[False, alike], own + np.r_[alike, False]
    changes = {f"{name}_after": columns[name][after] - columns[name] for name in _FOLLOWED}
    changes |= {f"{name}_before": columns[name] - columns[name][before] for name in _FOLLOWED}
    return {name: np.arcsinh(2 * change) for name, change in changes.items()} | {
        "like_after": candidates.agreement[own, after],
        "like_before": candidates.agreement[own, before],
    }


def _by_k_means(candidates: Candidates, weighed: Weighed) -> Columns:
    """What the evidence of the sweep says of each candidate's k, and of partitions like it."""
    ks, is_round = candidates.ks, candidates.variants == ROUND
    blobs, shapes = (np.r_[0, each, np.zeros(ks.max())] for each in (weighed.blobs, weighed.shapes))
    odds = blobs[ks] * is_round
    return {
        "blobs": blobs[ks],
        "log_blobs": np.log(blobs[ks] + 1e-3),
        "log_shapes": np.log(shapes[ks] + 1e-3),
        "at_most_k": np.cumsum(blobs + shapes)[ks],
        "like_blobs": np.einsum("ij,j->i", candidates.agreement, odds),
        "like_likeliest_blobs": candidates.agreement[odds.argmax()],
    }


def _of_data(variants: Variants, weighed: Weighed) -> Columns:
    def odds(p: float) -> float:
        return np.log((p + 1e-3) / (1 - p + 1e-3))

    sample, radii = variants.sample, np.log(variants.radii + 1e-9)
    spread = np.atleast_2d(np.cov(sample.places.T)) + 1e-30
    return {
        "rows": np.log(len(sample)),
        "columns": np.log(sample.space.width),
        "unit": sample.space.unit,
        "none": odds(weighed.probabilities[0]),
        "any_shapes": odds(weighed.shapes.sum()),
        "likeliest_blobs": odds(weighed.blobs[1:].max()),
        "local_dimension": -np.log(np.mean(radii[:, -1:] - radii) + 1e-3),
        "dimension": np.log(spread.trace() ** 2 / (spread**2).sum()),
    }
