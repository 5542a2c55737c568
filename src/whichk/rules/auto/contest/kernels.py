"""The loops that compare candidates."""

from whichk.compute.jit import lean_kernel
from whichk.kmeans.kernels.tiles import Array


@lean_kernel
def count_shared_pairs(labels: Array, ks: Array, table: Array, pairs: Array) -> None:
    """For each two labellings, how many pairs of rows both put together."""
    for a in range(len(labels)):
        for b in range(a + 1):
            shared = 0
            for cell in range(ks[a] * ks[b]):
                table[cell] = 0
            for i in range(labels.shape[1]):
                cell = labels[a, i] * ks[b] + labels[b, i]
                shared += table[cell]
                table[cell] += 1
            pairs[a, b] = pairs[b, a] = shared


@lean_kernel
def rate_links(links: Array, volumes: Array, out: Array) -> None:
    """From the weight of the edges between clusters: the five figures that `criteria.Cuts` names."""
    for a in range(len(volumes)):
        leaving = volumes[a] - links[a, a]
        out[0] += leaving
        out[1] += volumes[a] * volumes[a]
        out[2] += leaving / volumes[a] / len(volumes)
        out[3] = max(out[3], leaving / volumes[a])
        for b in range(a):
            out[4] = max(out[4], links[a, b] / (volumes[a] * volumes[b]))
