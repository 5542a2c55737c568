"""A result as a few lines of HTML, with no script."""

import html

import numpy as np

from whichk.describe.description import Description
from whichk.describe.findings import Findings
from whichk.words import printable, public

_MOST_CLUSTERS = 8
_WIDTH, _HEIGHT, _MARGIN = 220, 110, 16


def summary(result: Findings, members: bool = True) -> str:
    view = Description(result)
    answer = view.answer
    notes = "".join(f"<li>{_text(note if members else public(note))}</li>" for note in result.notes)
    return (
        '<div style="font-family:system-ui,sans-serif;line-height:1.45;max-width:52em">'
        f'<div><b style="font-size:1.4em">{answer.title}</b> &ensp;{_text(answer.detail)}</div>'
        f'<div>{_text(answer.explanation)} <span style="opacity:.7">{_text(view.data)}.</span></div>'
        '<div style="display:flex;flex-wrap:wrap;gap:.5em 2em;align-items:center;margin:.6em 0">'
        f"{_curve(result)}{_clusters(view) if answer.shown > 1 else ''}</div>"
        + (f"<details><summary>Notes</summary><ul>{notes}</ul></details>" if notes else "")
        + "</div>"
    )


def _text(text: str) -> str:
    """A dollar sign gets an element to itself, or the notebook would typeset what lies between two."""
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _curve(result: Findings) -> str:
    ks, inertia = result.sweep.ks, result.sweep.inertia
    xs = np.interp(ks, ks[[0, -1]], [_MARGIN, _WIDTH - _MARGIN])
    ys = np.interp(inertia, [0, inertia.max() or 1], [_HEIGHT - _MARGIN, 8])
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    marks = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="#0b8a75"/>'
        f'<text x="{x + 7:.1f}" y="{max(y - 7, 12):.1f}" font-size="12" fill="currentColor">{result.k}</text>'
        for x, y in zip(xs[ks == result.k], ys[ks == result.k], strict=True)
    )
    return (
        f'<svg width="{_WIDTH}" height="{_HEIGHT}" role="img" aria-label="Inertia by k">'
        f'<polyline points="{points}" fill="none" stroke="currentColor" stroke-width="1.5"/>{marks}'
        f'<text x="{_WIDTH / 2}" y="{_HEIGHT - 2}" text-anchor="middle" font-size="11" fill="currentColor"'
        f' opacity=".7">inertia, k = {ks[0]} to {ks[-1]}</text></svg>'
    )


def _clusters(view: Description) -> str:
    k = view.answer.shown
    profile, colours = view.profile(k), view.colours(k)
    unit = "by weight" if view.sweep.weighted else "rows"
    lines = [
        f'<div><span style="color:{colours[i]}">●</span> <b>{i}</b>&ensp;'
        f"{view.size(profile.tally.weights[i])} {unit} ({profile.shares[i]:.0%}): "
        f"{_text(profile.phrases[i])}</div>"
        for i in range(min(k, _MOST_CLUSTERS))
    ]
    before = f"<div>{view.caption(k, True)}, if you need them:</div>" if view.answer.one_group else ""
    after = f"<div>and {k - _MOST_CLUSTERS} more</div>" if k > _MOST_CLUSTERS else ""
    return f"<div>{before}{''.join(lines)}{after}</div>"
