"""The loops over rows behind the default rule. They use the k-means kernels' lines and tiles, in float64."""

from typing import Any

import numpy as np

from whichk.compute.jit import inlined, lean_kernel
from whichk.kmeans.kernels.tiles import Array, integer, separation

BINS = 32  # along the line through two centres at 0 and 1, from -0.5 to 1.5


@lean_kernel
def project_rows(lines: Array, weights: Array, labels: Array, clusters: Any, borders: Any, out: Any) -> None:
    """Place each row on the line from its own centre to each neighbouring centre.

    The row is first taken out of its own centre, or few rows in many columns would always look apart.
    """
    means, sizes = clusters
    starts, neighbours, spans = borders
    histograms, moments, totals = out
    for i in range(len(lines)):
        a, weight = integer(labels[i]), weights[i]
        own, other = separation(means, a, lines, i), 1e300
        shift = weight / max(sizes[a] - weight, weight)
        for border in range(starts[a], starts[a + 1]):
            span, far = spans[border], separation(means, neighbours[border], lines, i)
            along, other = (own + span - far) / 2, min(other, far)
            place = (1 + shift) * (along + shift * own) / (span + shift * (2 * along + shift * own))
            moments[border, 0] += weight * place
            moments[border, 1] += weight * place * place
            if -0.5 <= place < 1.499:
                at, aside = (
                    integer((place + 0.5) * (BINS / 2)),
                    span / (span + 10 * (own - along * along / span)),
                )
                histograms[border, 0, at] += weight
                histograms[border, 1, at] += weight * aside * aside
        totals[a, 0] += 1
        totals[a, 1] += weight * own
        totals[a, 2] += weight * np.sqrt(own)
        totals[a, 3] += weight * np.sqrt(own / (other + 1e-300))


@inlined
def root_of(parents: Array, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@lean_kernel
def climb(neighbours: Array, density: Array, depth: float, least: int, parents: Array, sizes: Array) -> None:
    """Join rows, which come densest first, into peaks that stand `depth` above the pass to a higher one.

    This is ToMATo (Chazal and others 2013). Peaks of under `least` rows are joined whatever their height.
    """
    for i in range(len(parents)):
        for at in range(neighbours.shape[1]):
            if neighbours[i, at] < i:
                a, b = root_of(parents, i), root_of(parents, neighbours[i, at])
                higher, lower = min(a, b), max(a, b)
                if a != b and (density[lower] - density[i] < depth or min(sizes[a], sizes[b]) < least):
                    parents[lower] = higher
                    sizes[higher] += sizes[lower]
    for i in range(len(parents)):
        parents[i] = parents[parents[i]]


@lean_kernel
def find_links(first: Array, second: Array, parents: Array, linked: Array) -> None:
    """Mark each pair, in turn, that joins two sets which no earlier pair has joined (Kruskal 1956)."""
    for i in range(len(first)):
        a, b = root_of(parents, first[i]), root_of(parents, second[i])
        linked[i] = a != b
        parents[max(a, b)] = min(a, b)


@lean_kernel
def count_shared_pairs(labels: Array, ks: Array, n_first: int, table: Array, pairs: Array) -> None:
    """How many pairs of rows each labelling puts together, alone and with each of the first few."""
    for a in range(len(labels)):
        for b in range(a + 1):
            if b < n_first or b == a:
                shared = 0
                for cell in range(ks[a] * ks[b]):
                    table[cell] = 0
                for i in range(labels.shape[1]):
                    cell = integer(labels[a, i] * ks[b] + labels[b, i])
                    shared += table[cell]
                    table[cell] += 1
                pairs[a, b] = pairs[b, a] = shared
