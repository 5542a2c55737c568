"""What the commands print: the answer on standard output, and all else on standard error."""

import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import click

from whichk.words import printable

_PATIENCE = 1.0  # seconds of work before a progress bar appears
_MOST_STEPS = 100_000  # only a pass over streamed rows reports more work than this


def screen_width() -> int:
    return max(40, min(shutil.get_terminal_size((100, 24)).columns, 120))


def show(screen: str) -> None:
    encoding = sys.stdout.encoding or "ascii"
    if not encoding.lower().startswith("utf"):
        from whichk.views.text import ASCII_BLOCKS

        screen = screen.translate(ASCII_BLOCKS).encode(encoding, "backslashreplace").decode(encoding)
    click.echo(screen, color=False if os.environ.get("NO_COLOR") else None)


def show_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, allow_nan=False))


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


@contextmanager
def working() -> Iterator[Callable[[str, float, float], None] | None]:
    """Shares any compiling with a second process. On a terminal, gives a callback that draws a bar."""
    with ExitStack() as stack:
        logger, share_once = logging.getLogger("whichk"), cache(lambda: _share_compiling(stack))

        def on_notice(_: logging.LogRecord) -> bool:
            """The library logs only that it compiles. The notice is let through."""
            share_once()
            return True

        logger.addFilter(on_notice)
        stack.callback(logger.removeFilter, on_notice)
        yield _Bar(stack).update if sys.stderr.isatty() else None


def _share_compiling(stack: ExitStack) -> None:
    from subprocess import DEVNULL, Popen

    from whichk.compute.pipeline import can_cache
    from whichk.compute.threads import Run

    if can_cache() and Run.of().n_jobs > 1:  # a process, because numba compiles on one thread at a time
        command = [sys.executable, "-P", "-m", "whichk.cli.precompile"]
        stack.callback(
            stack.enter_context(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)).kill
        )


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.start = time.monotonic()
        self.bar: Any = None
        self.stage = ""

    def update(self, stage: str, done: float, total: float) -> None:
        if self.bar is None:
            if time.monotonic() - self.start < _PATIENCE or done >= total:
                return
            from rich.console import Console
            from rich.progress import Progress, TextColumn

            columns = *Progress.get_default_columns(), TextColumn("{task.fields[rows]}")
            self.bar = self.stack.enter_context(
                Progress(*columns, console=Console(stderr=True), transient=True)
            )
            self.bar.add_task(stage, rows="")
        if stage != self.stage:
            self.stage = stage
            self.bar.reset(0, description=stage, rows="")
        rows = f"{done:,.0f} of {total:,.0f} rows" if total > _MOST_STEPS else ""
        self.bar.update(0, completed=done, total=total, rows=rows)
