"""Split up to k_max, then merge back down, keeping the best fit at each k."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.chain import Chain, Records, lay_out, weight_unit
from whichk.kmeans.frame import Frame

Job = Callable[[Chain, Records], object]

BEYOND = 2  # walking past both ends of the range lets every k be reached from above and from below
# The randomness of each round, on the way up and on the way down.
_FIRST_ROUNDS = ((0.0, 0.0), (0.5, 0.3))
_LATER_ROUNDS = ((1.0, 3.0), (1.0, 5.0), (3.0, 1.0), (1.0, 1.0))
_RESTARTS = (0.8, 0.5)  # where in the range a chain starts afresh
_DOUBT = 0.002  # where the first rounds differ by more than this share, both may have missed the best fit
_RUGGED = 0.01  # and if they never differ by this, later rounds would find next to nothing
_FEW_COLUMNS = 4  # in so few, both too often end in the same poor fit
_MOST_DOUBTS = 6
_FEW_VALUES = 2**11  # so few that a thread would cost more than it saves
_TASK_WORK = 2**17  # values times centres: enough to repay a chain of its own
_SHORT_JOBS = 4  # restarts or detours to a task
_MOST_RECORDED = 2**23  # values of centres, over all tasks
_SMALL_K = 6
_MOST_RESTARTED = 24
_MOST_BLOCKS = 64


def split_and_merge(X: np.ndarray, weights: np.ndarray, frame: Frame, ks: Sequence[int], run: Run) -> Records:
    """The best fits for k = 1 and each of `ks`, from two rounds and then the jobs that those call for.

    The jobs are dealt out to tasks that share nothing. Their number depends on the data, not on the threads.
    """
    wanted = sorted({1, *ks, ks[-1] + BEYOND})
    points = lay_out(X, weights, frame, wanted[-1], run.random(4))
    few = points.lines.size <= _FEW_VALUES
    each = Run().map if few else run.map

    def begin(task: int) -> tuple[Chain, Records, float]:
        chain, records = Chain(points, wanted[-1], run.random(5, task)), Records(wanted, points)
        return chain, records, _round(chain, records, _FIRST_ROUNDS[task])

    run.report("Searching", 0, 2)
    chains, (records, other), rivals = zip(*each(begin, range(2)), strict=True)
    gaps = _disagreement(records, other)
    records.absorb(other)
    other.absorb(records)
    corner = 0 if few else _corner(records)
    jobs: list[Job] = [partial(_regroup, corner=corner)] if corner else []
    rugged = any(gap > _RUGGED for k, gap in gaps.items() if k >= corner)  # regrouping sees to the others
    if few or rugged or points.n_features <= _FEW_COLUMNS:
        costly = not few and (wanted[-1] > 100 or max(rivals) > 0.25 * wanted[-1])
        jobs += [partial(_later_round, randomness=each) for each in _LATER_ROUNDS[: 2 if costly else 4]]
    short = _restarts(records, few) + _detours(gaps)
    n_tasks = min(
        len(jobs) + len(short) // _SHORT_JOBS,
        points.lines.size * wanted[-1] // _TASK_WORK,
        _MOST_RECORDED // records.best.centers.size,
    )
    jobs += short
    found = [records, other, *(deepcopy(records) for _ in range(2, n_tasks // 2 * 2))]

    def go_on(task: int) -> None:
        chain = chains[task] if task < len(chains) else Chain(points, wanted[-1], run.random(5, task))
        for job in jobs[task :: len(found)]:
            job(chain, found[task])

    run.report("Searching", 1, 2)
    each(go_on, range(len(found)))
    for other in found[1:]:
        records.absorb(other)
    return records


def _bottom(records: Records) -> int:
    return max(1, records.ks[1] - BEYOND)


def _round(chain: Chain, records: Records, randomness: tuple[float, float]) -> float:
    """Split up to the top and merge back down. Returns the chain's rivals at the top, which set the cost."""
    chain.walk(records.ks[-1], records, randomness[0])
    rivals = chain.rivals()
    chain.walk(_bottom(records), records, randomness[1])
    return rivals


def _later_round(chain: Chain, records: Records, randomness: tuple[float, float]) -> None:
    chain.place(records.centers(records.ks[1] if _bottom(records) > 1 else 1))
    _round(chain, records, randomness)


def _restarts(records: Records, few: bool) -> list[Job]:
    """Jobs that start from random rows and merge down, to reach fits that no splits lead to."""

    def restart(chain: Chain, records: Records, k: int) -> None:
        chain.scatter(k)
        chain.walk(_bottom(records), records, 1.0)

    if _bottom(records) >= _SMALL_K:
        return []
    top = records.ks[-1]
    starts = [max(_SMALL_K + 1, int(share * min(top, _MOST_RESTARTED))) for share in _RESTARTS]
    starts += 2 * ([_SMALL_K, _SMALL_K, top, top] if few else [_SMALL_K])
    return [partial(restart, k=min(k, top)) for k in starts]


def _disagreement(first: Records, second: Records) -> dict[int, float]:
    """For each k, by what share of the higher inertia the two rounds differ."""
    pairs = zip(first.inertia.tolist(), second.inertia.tolist(), strict=True)
    gaps = [1 - max(min(pair), 1e-300) / max(*pair, 1e-300) for pair in pairs]
    return {k: gaps[k] for k in first.ks[1:-1]}


def _detours(gaps: dict[int, float]) -> list[Job]:
    """Two detours from the best fit at each of the k where the rounds differ most."""

    def revisit(chain: Chain, records: Records, k: int) -> None:
        chain.place(records.centers(k))
        _detour(chain, records, 2.0)

    doubted = [k for k in sorted(gaps, key=lambda k: -gaps[k])[:_MOST_DOUBTS] if gaps[k] > _DOUBT]
    return [partial(revisit, k=k) for k in doubted for _ in range(2)]


def _detour(chain: Chain, records: Records, randomness: float) -> None:
    """Walk a little way up from the chain's k, as far below it, and back."""
    k = chain.k
    for goal in (min(k + BEYOND, records.ks[-1]), max(k - BEYOND, 1), k):
        chain.walk(goal, records, randomness)


def _corner(records: Records) -> int:
    """The largest k after which the curve flattens abruptly, as when all separate groups are found, or 0."""
    inertia = records.inertia.tolist()
    for k in reversed(records.ks[_SMALL_K:-1]):
        before, after = inertia[k - 1] - inertia[k], inertia[k] - inertia[k + 1]
        if k <= _MOST_BLOCKS and np.inf > before > 3 * abs(after) + 0.02 * inertia[k]:
            return k
    return 0


def _regroup(chain: Chain, records: Records, corner: int) -> None:
    """Search again with the clusters at the corner as rows, and follow up whatever that improves.

    Between well-separated groups Lloyd moves nothing, so a poor merge can be undone only in whole blocks.
    """
    chain.place(records.centers(corner))
    chain.walk(corner, records, 0.0)
    (blocks, sizes), points = chain.occupied(), chain.points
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
