"""Split up to k_max, then merge back down, keeping the best fit at each k."""

from collections.abc import Sequence

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.chain import Chain, Records, lay_out, weight_unit
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.lloyd import Points

BEYOND = 2  # walking past both ends of the range lets every k be reached from above and from below
# For each of two chains, the randomness of each round on the way up and down. More threads add no chains.
_ROUNDS = (
    ((0.0, 0.0), (1.0, 3.0), (3.0, 1.0), (1.0, 1.0)),
    ((0.5, 0.3), (1.0, 5.0), (1.0, 1.0), (3.0, 5.0)),
)
_FEW_VALUES = 2**11  # so few that a thread would cost more than it saves
_SMALL_K = 6
_MOST_BLOCKS = 64


def split_and_merge(X: np.ndarray, weights: np.ndarray, frame: Frame, ks: Sequence[int], run: Run) -> Records:
    """Run two chains up and down the range, and give their best fits for k = 1 and each of `ks`."""
    wanted = sorted({1, *ks, ks[-1] + BEYOND})
    points = lay_out(X, weights, frame, wanted[-1], run.random(4))
    few = points.lines.size <= _FEW_VALUES

    def search(number: int) -> tuple[Chain, Records]:
        chain, records = Chain(points, wanted[-1], run.random(5, number)), Records(wanted, points)
        _rounds(chain, records, _ROUNDS[number], few, run if number == 0 else Run())
        return chain, records

    (chain, records), (_, other) = (map if few else run.map)(search, range(len(_ROUNDS)))
    records.absorb(other)
    if not few and (corner := _corner(records)):
        _regroup(chain, records, points, corner)
    return records


def _rounds(
    chain: Chain, records: Records, rounds: Sequence[tuple[float, float]], few: bool, run: Run
) -> None:
    """Split up to the top and merge back down: twice, or more often where that is cheap. Then restart."""
    bottom, top = max(1, records.ks[1] - BEYOND), records.ks[-1]
    for turn, (up, down) in enumerate(rounds):
        run.report("Searching", turn, len(rounds))
        chain.walk(top, records, up)
        rivals = chain.rivals()
        chain.walk(bottom, records, down)
        if turn > 0 and not few and (rivals > 0.25 * top or top > 100):
            break
    if bottom < _SMALL_K:
        for start in (_SMALL_K, _SMALL_K, top, top, top)[: 5 if few else 2]:
            chain.scatter(min(top, start))
            chain.walk(bottom, records, 1.0)


def _corner(records: Records) -> int | None:
    """The largest k after which the curve flattens abruptly, as when all separate groups are found."""
    inertia = records.inertia.tolist()
    for k in reversed(records.ks[_SMALL_K:-1]):
        before, after = inertia[k - 1] - inertia[k], inertia[k] - inertia[k + 1]
        if k <= _MOST_BLOCKS and np.inf > before > 3 * abs(after) + 0.02 * inertia[k]:
            return k
    return None


def _regroup(chain: Chain, records: Records, points: Points, corner: int) -> None:
    """Search again with the clusters at the corner as rows, and follow up whatever that improves.

    Between well-separated groups Lloyd moves nothing, so a poor merge can be undone only in whole blocks.
    """
    chain.place(records.centers(corner))
    chain.walk(corner, records, 0.0)
    blocks, sizes = chain.occupied()
    block_points = lay_out(
        blocks, sizes, Frame(np.zeros(points.n_features), 1.0, points.lines.dtype), 1, chain.random
    )
    coarse = Records([k for k in records.ks if k <= corner], block_points)
    block_chain = Chain(block_points, corner, chain.random)
    block_chain.place(blocks)
    block_chain.walk(1, coarse, 0.0)
    for turn in range(min(4, 1 + _MOST_BLOCKS // corner)):
        for k in coarse.ks[1:-1]:  # a fresh start, and from then on detours from the best so far
            block_chain.place(coarse.centers(k)) if turn else block_chain.scatter(k)
            block_chain.walk(min(corner, k + 2), coarse, 3.0)
            block_chain.walk(max(1, k - 2), coarse, 2.0)
            block_chain.walk(k, coarse, 3.0)
    for k in coarse.ks[1:-1]:
        if coarse.inertia[k] * weight_unit(sizes) + records.inertia[corner] < 0.9999 * records.inertia[k]:
            chain.place(coarse.centers(k))
            chain.walk(k, records, 0.0)
