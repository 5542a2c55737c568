"""Merges clusters, and divides one by a fit to its own rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from whichk.describe.findings import Findings
from whichk.geometry.base import Geometry, weights_of
from whichk.geometry.edited import Edited, EditedAssigner
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.answers import SAMPLE_ROWS
from whichk.geometry.merged import Merged
from whichk.geometry.sampled.space import WIDE
from whichk.kmeans.fits import Sweep
from whichk.kmeans.ranges import is_whole
from whichk.prepare.dataset import encoded
from whichk.prepare.values import Values, joined
from whichk.rows.base import Chunk
from whichk.select.classes import weigh_classes
from whichk.select.measures import explore
from whichk.words import count

F = TypeVar("F", bound=Findings)
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 3000, 4_000_000  # in the sample of a cluster


def merged(findings: F, k: int, *clusters: Any) -> F:
    chosen = sorted({_checked(each, k) for each in clusters})
    if len(chosen) < 2:
        raise ValueError("Name two or more different clusters to merge.")
    before, weights = findings.assigner(k), weights_of(findings.labelled_at(k), k, findings.dataset.run)
    centers, owners, names = before.centers.copy(), np.arange(k), findings.given_names(k)
    centers[chosen[0]] = np.average(centers[chosen], axis=0, weights=weights[chosen] + 1e-300)
    owners[chosen] = chosen[0]
    names[chosen[0]] = " + ".join(dict.fromkeys(filter(None, (names[each] for each in chosen))))
    # An assigner that is edited already only changes its owners, so that its SQL grows no deeper.
    whole = before if isinstance(before, EditedAssigner) else EditedAssigner(centers, before, np.arange(k))
    edited = Edited(findings.fitted_at(k), k, whole.owned(owners, centers), ("merge", *chosen))
    return _numbered(findings, edited, np.bincount(owners, weights, k), chosen[1:], names)


def divided(findings: F, k: int, cluster: Any, n_pieces: int | None = None) -> F:
    cluster, before = _checked(cluster, k), findings.assigner(k)
    if n_pieces is not None and not (is_whole(n_pieces) and n_pieces >= 2):
        raise ValueError(f"A cluster divides into a whole number of parts from 2 up, not {n_pieces!r}.")
    rows = _rows_of(findings, k, cluster)
    if rows.X.shape[0] < (n_pieces or 2):
        raise ValueError(f"Cluster {cluster} has too few rows to divide into {n_pieces or 2} parts.")
    geometry, likeliest = _fitted(findings, rows)
    n_pieces = int(n_pieces or max(likeliest, 2))
    pieces, names = geometry.at(n_pieces), findings.given_names(k)
    owners = np.arange(k + n_pieces)
    owners[cluster] = k
    assigner = EditedAssigner(np.vstack([before.centers, pieces.centers]), before, owners, cluster, pieces)
    weights = weights_of(findings.labelled_at(k).then(assigner.relabelled), len(owners), findings.dataset.run)
    if not weights[k:].all():
        raise ValueError(
            f"The rows of cluster {cluster} are too much alike to give {count(n_pieces, 'part')}."
        )
    names += [names[cluster] and f"{names[cluster]} {1 + each}" for each in range(n_pieces)]
    edited = Edited(findings.fitted_at(k), k, assigner, ("divide", cluster, n_pieces), geometry)
    return _numbered(findings, edited, weights, [cluster], names)


EDITS: dict[str, Callable[..., Any]] = {"merge": merged, "divide": divided}


def _numbered(findings: F, edited: Edited, weights: np.ndarray, gone: list[int], names: list[str]) -> F:
    """Without the clusters that are `gone`, and with the others in the order of falling size."""
    order = [each for each in np.argsort(-weights, kind="stable").tolist() if each not in gone]
    numbers = np.zeros(len(weights), np.int32)
    numbers[order] = np.arange(len(order))
    edited = replace(edited, assigner=edited.assigner.owned(numbers, edited.assigner.centers[order]))
    kept = tuple(names[old] or str(new) for new, old in enumerate(order)) if any(names) else ()
    return findings.with_edits(edited, kept)


def _checked(cluster: Any, k: int) -> int:
    if not (is_whole(cluster) and 0 <= cluster < k):
        raise ValueError(f"There is no cluster {cluster!r}. They are numbered from 0 to {k - 1}.")
    return int(cluster)


def _rows_of(findings: Findings, k: int, cluster: int) -> Chunk:
    """Those of the cluster that a fit would get, or a sample of them."""
    dataset, labelled = findings.dataset, findings.labelled_at(k)
    size = labelled.then(partial(_size, cluster)).fold(np.add, dataset.run, "Counting")
    most = SAMPLE_ROWS if findings.geometry == LatentClasses.name else _MOST_ROWS
    most = min(most, max(_FEWEST_ROWS, _MOST_CELLS // dataset.encoder.width))
    parts = labelled.then(partial(_members, cluster, most / max(size, 1)))
    members = joined(list(parts.outcomes(dataset.run, "Sampling")))
    return dataset.row_filter.chunk(encoded(dataset.encoder, members), 0)


def _size(cluster: int, pair: tuple[Values, np.ndarray]) -> int:
    return int(np.count_nonzero(pair[1] == cluster))


def _members(cluster: int, rate: float, pair: tuple[Values, np.ndarray]) -> Values:
    part, labels = pair
    rows = np.flatnonzero((labels == cluster) & (part.weights is None or part.weights > 0))
    return replace(part, others={}).take(rows[np.random.default_rng(part.start).random(len(rows)) < rate])


def _fitted(findings: Findings, rows: Chunk) -> tuple[Geometry, int]:
    """The geometry that the default rule finds in these rows, and its likeliest count."""
    sweep, original = findings.sweep, findings.unedited
    original = original.inner if isinstance(original, Merged) else original

    @cache
    def fit(top: int) -> Sweep:
        return sweep.refit(
            rows.X, rows.weights, seed=findings.seed, ks=range(1, min(top, rows.X.shape[0]) + 1)
        )

    if isinstance(original, LatentClasses):
        evidence = weigh_classes(original.answers_of(rows.X, rows.weights), sweep.run)
    else:
        evidence = explore(fit, "round" if original.name == "round" else "auto")[1]
        # Other shapes would find the stripes of categories, and in many columns they have no SQL.
        plain = findings.dataset.encoder.categories or sweep.n_features > WIDE or findings.keeps_to_round
        if evidence.other_shapes and not plain:
            evidence = explore(fit, "auto")[1]
    variant = evidence.best.variant if evidence.k > 1 else next(iter(evidence.geometries))
    return evidence.geometries[variant], evidence.k
