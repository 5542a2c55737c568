"""Text for a terminal: wrapped lines, aligned columns, and a curve with its elbow."""

import textwrap
from collections.abc import Iterable, Sequence

import click
import numpy as np
from rich.cells import cell_len

from whichk.rules.elbow import Bend
from whichk.words import abridge, figure, listing, printable, shorten

NAME = 28  # characters of a name in a table, where there is no room for more
_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 6
ASCII_BLOCKS = str.maketrans("▁▂▃▄▅▆▇█…", "__...###~")  # for a terminal that cannot show the real ones


def elbow_screen(elbow: Bend, x_name: str, y_name: str, notes: Sequence[str], width: int) -> str:
    strength = "decisive" if elbow.decisive else "marginal"
    title = (
        "No elbow" if elbow.x is None else f"Elbow at {x_name} = {elbow.x:.10g} ({strength}; {elbow.method})"
    )
    verdict = [
        click.style(line, fg="green" if elbow.decisive else "yellow", bold=True)
        for line in wrap(title, width)
    ]
    others = f"Runners-up: {listing(f'{x:.10g}' for x in elbow.runners_up)}." if elbow.runners_up else ""
    chart = column_chart(
        printable(shorten(f"{y_name} by {x_name}", width)), elbow.xs, elbow.ys, elbow.x, width
    )
    return paragraphs([verdict + wrap(f"{elbow.reason} {others}", width), chart, bullets(notes, width)])


def wrap(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text), width, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def bullets(notes: Iterable[str], width: int) -> list[str]:
    return [line for note in notes for line in wrap(note, width, "- ", "  ")]


def paragraphs(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def grid(rows: Sequence[Sequence[str]], aligns: str, width: int | None, longest: int = NAME) -> list[str]:
    """Aligned columns under a bold first row. With a `width`, the last column wraps."""
    rows = [[printable(abridge(cell, longest)) for cell in row[:-1]] + [printable(row[-1])] for row in rows]
    sizes = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (size - cell_len(cell)) for cell, size in zip(row, sizes, strict=True)]
        cells = [
            cell + gap if align == "<" else gap + cell
            for cell, gap, align in zip(row, gaps, aligns, strict=True)
        ]
        start = "  ".join(cells[:-1]) + "  "
        wrapped = (
            wrap(row[-1], max(width, cell_len(start) + 20), start, " " * cell_len(start)) if width else []
        )
        lines += wrapped or [(start + cells[-1]).rstrip()]
    return [click.style(lines[0], bold=True), *lines[1:]]


def column_chart(title: str, xs: np.ndarray, ys: np.ndarray, marked: float | None, width: int) -> list[str]:
    """A column for each point, from zero unless the curve stays far from it, and a mark under one."""
    if len(xs) < 2:
        return []
    margin = max(len(figure(y)) for y in (ys.min(), ys.max())) + 1
    shown = _thinned(xs, marked, max(width - margin - 2, 10))
    low, high = float(ys[shown].min()), float(ys[shown].max())
    low = 0.0 if 0 <= low <= 0.8 * high else low
    ends = [figure(high), figure(low)]
    margin = max(map(len, ends)) + 1
    step = min(3, max(1, (width - margin) // len(shown)))
    eighths = np.rint((ys[shown] - low) / (high - low or 1) * (8 * _HEIGHT - 1)).astype(int) + 1
    mark = next((i for i, at in enumerate(shown) if xs[at] == marked), None)
    lines = [click.style(title, bold=True)]
    for level in reversed(range(_HEIGHT)):
        columns = [(_BLOCKS[n] * max(1, step - 1)).ljust(step) for n in np.clip(eighths - 8 * level, 0, 8)]
        if mark is not None and columns[mark].strip():
            columns[mark] = click.style(columns[mark].rstrip(), fg="cyan") + " " * (step > 1)
        end = ends[0] if level == _HEIGHT - 1 else ends[1] if level == 0 else ""
        lines.append((end.rjust(margin - 1) + " " + "".join(columns)).rstrip())
    lines.append(" " * margin + _axis([f"{x:.6g}" for x in xs[shown]], mark, step, width - margin))
    return lines if mark is None else [*lines, " " * (margin + mark * step) + "^" * max(1, step - 1)]


def _thinned(xs: np.ndarray, marked: float | None, room: int) -> np.ndarray:
    """The positions of as many points as fit, the marked one among them."""
    [at] = np.flatnonzero(xs == marked)[:1] if marked in xs else [None]
    if at is not None and at < room // 2:
        return np.arange(min(len(xs), room))  # an early elbow would vanish between the points
    stride = -(-len(xs) // room)
    return np.arange((at or 0) % stride, len(xs), stride)


def _axis(labels: list[str], mark: int | None, step: int, room: int) -> str:
    """Evenly spaced labels, the marked one among them."""
    every = -(-(max(map(len, labels)) + 1) // step)
    line = ""
    for i in range((mark or 0) % every, len(labels), every):
        if i * step + len(labels[i]) <= room:
            line = line.ljust(i * step) + labels[i]
    return line
