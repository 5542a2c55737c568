"""Split up to k_max, then merge back down, keeping the best fit at each k."""

from collections.abc import Sequence

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.chain import Chain, Records, lay_out, weight_unit
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.lloyd import Points

BEYOND = 2  # walking past both ends of the range lets every k be reached from above and from below
# For each of two chains, the randomness of each round on the way up and down. More threads add no chains.
_ROUNDS = (((0.0, 0.0), (1.0, 3.0), (3.0, 1.0)), ((0.5, 0.3), (1.0, 5.0), (1.0, 1.0)))
_RESTARTS = (0.5, 0.8)  # and where in the range it starts afresh
_DOUBT = 1.003  # chains whose inertias differ by more than this ratio may both have missed the best fit
_MOST_DOUBTS = 4
_FEW_VALUES = 2**11  # so few that a thread would cost more than it saves
_SMALL_K = 6
_MOST_RESTARTED = 24
_MOST_BLOCKS = 64


def split_and_merge(X: np.ndarray, weights: np.ndarray, frame: Frame, ks: Sequence[int], run: Run) -> Records:
    """Run two chains up and down the range, and give their best fits for k = 1 and each of `ks`."""
    wanted = sorted({1, *ks, ks[-1] + BEYOND})
    points = lay_out(X, weights, frame, wanted[-1], run.random(4))
    few = points.lines.size <= _FEW_VALUES

    each = Run().map if few else run.map

    def search(number: int) -> tuple[Chain, Records]:
        chain, records = Chain(points, wanted[-1], run.random(5, number)), Records(wanted, points)
        _rounds(chain, records, number, few, run if number == 0 else Run())
        return chain, records

    (chain, records), (_, other) = searches = each(search, range(len(_ROUNDS)))
    doubted = _doubted(records, other)
    records.absorb(other)
    if doubted:
        other.absorb(records)
        each(lambda both: _detours(*both, doubted), searches)
        records.absorb(other)
    if not few and (corner := _corner(records)):
        _regroup(chain, records, points, corner)
    return records


def _rounds(chain: Chain, records: Records, number: int, few: bool, run: Run) -> None:
    """Split up to the top and merge back down: twice, or more often where that is cheap. Then restart."""
    bottom, top = max(1, records.ks[1] - BEYOND), records.ks[-1]
    for turn, (up, down) in enumerate(_ROUNDS[number]):
        run.report("Searching", turn, len(_ROUNDS[number]))
        chain.walk(top, records, up)
        last = turn > 0 and not few and (top > 100 or chain.rivals() > 0.25 * top)
        chain.walk(bottom, records, down)
        if last:
            break
    if bottom < _SMALL_K:
        upper = max(_SMALL_K + 1, int(_RESTARTS[number] * min(top, _MOST_RESTARTED)))
        for start in (_SMALL_K, upper, _SMALL_K, top, top)[: 5 if few else 2]:
            chain.scatter(min(top, start))
            chain.walk(bottom, records, 1.0)


def _doubted(first: Records, second: Records) -> list[int]:
    """The k at which two chains disagree most."""
    ks = np.array(first.ks[1:-1], int)
    low, high = np.sort([first.inertia[ks], second.inertia[ks]], axis=0)
    agreement = np.maximum(low, 1e-300) / np.maximum(high, 1e-300)
    return [int(ks[at]) for at in np.argsort(agreement)[:_MOST_DOUBTS] if agreement[at] * _DOUBT < 1]


def _detours(chain: Chain, records: Records, ks: Sequence[int]) -> None:
    for k in ks:
        chain.place(records.centers(k))
        _detour(chain, records, 2.0)


def _detour(chain: Chain, records: Records, randomness: float) -> None:
    """Walk a little way up from the chain's k, as far below it, and back."""
    k = chain.k
    for goal in (min(k + BEYOND, records.ks[-1]), max(k - BEYOND, 1), k):
        chain.walk(goal, records, randomness)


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
            _detour(block_chain, coarse, 3.0)
    for k in coarse.ks[1:-1]:
        if coarse.inertia[k] * weight_unit(sizes) + records.inertia[corner] < 0.9999 * records.inertia[k]:
            chain.place(coarse.centers(k))
            chain.walk(k, records, 0.0)
