"""Timing and tables shared by the benchmarks."""

import compileall
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import whichk


def timed(work: Callable[[], Any], runs: int = 5, patience: float = 3.0) -> tuple[float, Any]:
    """The best time and the outcome of `runs` runs: more until 0.2 seconds, fewer after `patience`."""
    time.sleep(0.3)  # the threads of OpenMP and OpenBLAS spin for a while after the work before
    times: list[float] = []
    while (len(times) < runs or sum(times) < 0.2) and sum(times) < patience:
        began = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - began)
    return min(times), outcome


def python(*arguments: object) -> Callable[[], bytes]:
    """Work that runs a fresh process, and returns what it prints."""
    compileall.compile_dir(Path(whichk.__file__).parent, quiet=1)  # as pip does, for the peers too
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True).stdout


def peak_memory(work: Callable[[], Any]) -> int:
    """The most bytes that Python and NumPy hold at once. The sweep's kernels allocate nothing."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row("---" for _ in titles)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what compiled libraries print."""
    sys.stdout.flush()
    saved = os.dup(1), os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        for stream in (1, 2):
            os.dup2(nowhere.fileno(), stream)
        try:
            yield
        finally:
            for stream, original in enumerate(saved, 1):
                os.dup2(original, stream)
                os.close(original)
