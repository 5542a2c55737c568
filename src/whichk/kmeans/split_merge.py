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
_DOUBT = 0.002  # where the chains differ by more than this share, both may have missed the best fit
_RUGGED = 0.005  # and if they never differ by this, further rounds would find next to nothing
_FEW_COLUMNS = 4  # in so few, both chains too often end in the same poor fit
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

    def begin(number: int) -> tuple[Chain, Records]:
        chain, records = Chain(points, wanted[-1], run.random(5, number)), Records(wanted, points)
        _rounds(chain, records, _ROUNDS[number][:1])
        _restart(chain, records, _RESTARTS[number], few)
        return chain, records

    run.report("Searching", 0, 2)
    (chain, records), (_, other) = searches = each(begin, range(len(_ROUNDS)))
    gaps = _disagreement(records, other)
    doubted = [k for k in sorted(gaps, key=lambda k: -gaps[k])[:_MOST_DOUBTS] if gaps[k] > _DOUBT]
    rugged = few or points.n_features <= _FEW_COLUMNS or max(gaps.values(), default=0) > _RUGGED
    records.absorb(other)

    def go_on(number: int) -> None:
        _rounds(*searches[number], _ROUNDS[number][1:] if rugged else (), few)
        _detours(*searches[number], doubted)

    if rugged or doubted:
        run.report("Searching", 1, 2)
        other.absorb(records)
        each(go_on, range(len(_ROUNDS)))
        records.absorb(other)
    if not few and (corner := _corner(records)):
        _regroup(chain, records, points, corner)
    return records


def _rounds(chain: Chain, records: Records, rounds: Sequence[tuple[float, float]], few: bool = False) -> None:
    """Split up to the top and merge back down: once, or in each of the rounds where that is cheap."""
    bottom, top = max(1, records.ks[1] - BEYOND), records.ks[-1]
    for up, down in rounds:
        chain.walk(top, records, up)
        costly = not few and (top > 100 or chain.rivals() > 0.25 * top)
        chain.walk(bottom, records, down)
        if costly:
            break


def _restart(chain: Chain, records: Records, share: float, few: bool) -> None:
    """Start from random rows and merge down, to reach fits that no splits lead to."""
    bottom, top = max(1, records.ks[1] - BEYOND), records.ks[-1]
    if bottom < _SMALL_K:
        upper = max(_SMALL_K + 1, int(share * min(top, _MOST_RESTARTED)))
        for start in (_SMALL_K, upper, _SMALL_K, top, top)[: 5 if few else 2]:
            chain.scatter(min(top, start))
            chain.walk(bottom, records, 1.0)


def _disagreement(first: Records, second: Records) -> dict[int, float]:
    """For each k, by what share of the higher inertia the two chains differ."""
    pairs = zip(first.inertia.tolist(), second.inertia.tolist(), strict=True)
    gaps = [1 - max(min(pair), 1e-300) / max(*pair, 1e-300) for pair in pairs]
    return {k: gaps[k] for k in first.ks[1:-1]}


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
