"""Parts on Dask. They stay where they are made: tasks go out, and their merged outcome comes back."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import call
from typing import Any
from uuid import uuid4

import numpy as np

from whichk.compute.threads import Run
from whichk.rows.base import check_total_weight, check_weight_count, is_dask
from whichk.rows.parts import Parts, through

try:
    import dask
    import dask.array
    import distributed
    from dask.highlevelgraph import HighLevelGraph
except ImportError:
    raise ValueError("Running on a cluster needs Dask. Install it: pip install 'whichk[dask]'") from None

_FAN_IN = 8
_WINDOW = 64  # parts whose outcomes are fetched together
_CONNECT_SECONDS = 10
_RIDING_BYTES = 2**18


@dataclass(frozen=True, eq=False)
class DaskParts(Parts):
    """Sources are delayed objects or plain values. Dask makes a part again if its worker is lost."""

    client: Any = None  # None for the user's own collection, which runs on whichever scheduler is theirs

    def beside(self, weights: Any) -> Sequence[Any]:
        if not is_dask(weights):
            return super().beside(weights)
        if self.shuffled:
            raise ValueError(
                "After a merge or shuffle, weights must be a column of the frame. Pass its name."
            )
        weights = as_dask_array(weights).astype(np.float64)
        check_weight_count(weights.shape, self.n_rows)
        least, total = self._compute([weights.min(), weights.sum()])
        if not least >= 0:
            raise ValueError(f"Weights must be finite and not negative, but one is {least}.")
        check_total_weight(total)
        return list(weights.rechunk((tuple(self.sizes),)).to_delayed())

    def outcomes(self, run: Run, stage: str) -> Iterator[Any]:
        tasks = self._tasks()
        for first in range(0, len(tasks), _WINDOW):
            yield from self._compute(tasks[first : first + _WINDOW])
            run.report(stage, sum(self.sizes[: first + _WINDOW]), self.n_rows)

    def fold(self, merge: Callable[[Any, Any], Any], run: Run, stage: str) -> Any:
        level = tasks = self._tasks()
        while len(level) > 1:
            groups = (level[at : at + _FAN_IN] for at in range(0, len(level), _FAN_IN))
            level = [dask.delayed(reduce)(merge, group) for group in groups]
        if self.client is None or run.progress is None:
            return self._compute(level)[0]
        merged, *marks = self.client.compute(level + list(map(dask.delayed(_mark), tasks, self.sizes)))
        done = 0
        for _, size in distributed.as_completed(marks, with_results=True, loop=self.client.loop):
            done += size
            run.report(stage, done, self.n_rows)
        return merged.result()

    def labels(self, run: Run, dtype: Any = np.int32) -> Any:
        """A collection's labels are a lazy array, cut as it is."""
        if self.client is not None:
            return super().labels(run, dtype)
        if self.shuffled:
            raise ValueError(
                "After a merge or shuffle, Dask may give a frame's rows in another order each time, so a "
                "separate array would not line up with them. Use labelled(), or persist the frame first."
            )
        tasks, name = self._tasks(), f"labels-{uuid4().hex}"
        # Joining arrays would drop the empty chunks, which must stay for the labels to line up.
        layer: dict[Any, Any] = {(name, number): task.key for number, task in enumerate(tasks)}
        graph = HighLevelGraph.from_collections(name, layer, tasks)
        return dask.array.Array(graph, name, (tuple(self.sizes),), dtype)

    def kept(self) -> Parts:
        """Workers keep the parts, and spill what they must. Without workers, nothing is kept."""
        client = self.client or getattr(dask.base.get_scheduler(), "__self__", None)
        if isinstance(client, distributed.Client):
            # Work on a part must not wait behind the reading of others, or an idle worker would fetch it.
            sources = client.persist(self._tasks("read"), priority=-1)
        elif self.shuffled:  # every pass must see the rows in one order
            sources = dask.persist(*self._tasks("read"))
        else:
            return self
        return replace(self, sources=sources, steps=(), extras=())

    def _tasks(self, name: str = "pass") -> list[Any]:
        # Large centres get a node of their own, which travels once to each worker. Small ones ride with each
        # task, as Dask would otherwise bring parts to whichever worker holds that node.
        task = dask.delayed(partial(through, self.steps))
        if len(pickle.dumps(self.steps)) > _RIDING_BYTES:
            task = partial(dask.delayed(through), dask.delayed(self.steps, traverse=False))
        return [
            task(source, [each[number] for each in self.extras], dask_key_name=f"{name}-{uuid4().hex}")
            for number, source in enumerate(self.sources)
        ]

    def _compute(self, tasks: Sequence[Any]) -> tuple[Any, ...]:
        return dask.compute(*tasks, scheduler=self.client)


def _mark(_: Any, size: int) -> int:
    return size


def as_dask_array(data: Any) -> Any:
    """A Dask array with known chunks."""
    if not isinstance(data, dask.array.Array):
        return data.to_dask_array(lengths=True)
    return data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data


def array_parts(array: Any) -> DaskParts:
    """Whole rows of a Dask array of known chunks."""
    if not isinstance(dask.array.utils.meta_from_array(array), np.ndarray):
        raise TypeError("The chunks of a Dask array must be NumPy arrays. Convert them with map_blocks.")
    if array.ndim == 2 and array.numblocks[1] > 1:
        array = array.rechunk({0: "auto", 1: -1})
    return DaskParts(list(array.to_delayed().ravel()), array.chunks[0])


def frame_parts(frame: Any) -> DaskParts:
    # Dask's full optimiser joins small Parquet files, and labels would no longer be cut as the frame is.
    simple = frame.simplify()
    same_cuts = simple if simple.npartitions == frame.npartitions else frame
    partitions = same_cuts.to_delayed(optimize_graph=False)
    steps = frame.optimize(fuse=False).expr.walk()
    shuffled = any(word in type(step).__name__ for step in steps for word in ("Shuffle", "P2P"))
    return DaskParts(partitions, [1] * len(partitions), shuffled=shuffled)


def on_workers(parts: Parts, client: Any) -> DaskParts:
    """The same parts, made by the workers of a cluster."""
    # Opening a source is the first step of its task, as an open file cannot pass between workers.
    steps, extras = (call, *parts.steps), ([()] * len(parts.sources), *parts.extras)
    return DaskParts(parts.sources, parts.sizes, steps, extras, client=client)


def connect(scheduler: Any) -> Any:
    """The client itself, or a new one for an address."""
    if isinstance(scheduler, distributed.Client):
        return scheduler
    if not isinstance(scheduler, str):
        raise TypeError(f"scheduler must be an address or a Dask client, not {scheduler!r}.")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from None
    try:
        client.wait_for_workers(1, _CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise ValueError(f"The scheduler has no workers. Start one: dask worker {scheduler}") from None
    return client
