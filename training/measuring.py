"""Simulates and measures many data sets on every core, and keeps the results for the next run."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

Make = Callable[[tuple[int, int]], Any]

_BATCH = 100


def measured(make: Make, counts: Sequence[int], cache: Path | None) -> list:
    """What `make((stream, number))` gives for so many numbers of each stream, but for None.

    One set in each cached batch is measured again. If any comes out otherwise, the code has changed, and the
    whole stream is measured afresh.
    """
    found = []
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for stream, count in enumerate(counts):
            batches = [(stream, start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
            if cache is not None and not all(list(pool.map(partial(_still_holds, make, cache), batches))):
                for batch in batches:
                    _path(make, cache, batch).unlink(missing_ok=True)
            for made in pool.map(partial(_batch, make, cache), batches):
                found += [each for each in made if each is not None]
    print(f"Learning from {len(found):,} of {sum(counts):,} data sets.", flush=True)
    return found


def _path(make: Make, cache: Path, batch: tuple[int, int, int]) -> Path:
    name = getattr(make, "func", make).__name__
    return cache / f"{name}-{'-'.join(map(str, batch))}.pickle"


def _batch(make: Make, cache: Path | None, batch: tuple[int, int, int]) -> list:
    if cache is not None and _path(make, cache, batch).exists():
        return pickle.loads(_path(make, cache, batch).read_bytes())
    stream, start, stop = batch
    made = [make((stream, number)) for number in range(start, stop)]
    if cache is not None:
        unfinished = _path(make, cache, batch).with_suffix(".part")
        unfinished.write_bytes(pickle.dumps(made))
        unfinished.replace(_path(make, cache, batch))
    return made


def _still_holds(make: Make, cache: Path, batch: tuple[int, int, int]) -> bool:
    if not _path(make, cache, batch).exists():
        return True
    kept = _batch(make, cache, batch)
    at = next((at for at, each in enumerate(kept) if each is not None), 0)
    fresh = make((batch[0], batch[1] + at))
    try:
        np.testing.assert_equal(
            *(astuple(each) if is_dataclass(each) else each for each in (kept[at], fresh))
        )
    except (AssertionError, AttributeError):
        return False
    return True
