"""Small pieces of English shared by notes, errors and views."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from math import isnan

# Control characters, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Quoting(str):
    """A note that quotes cells or lines of the input. Files made to be passed on hold its `public` form."""

    public: str

    def __new__(cls, text: str, public: str = "") -> "Quoting":
        note = super().__new__(cls, text)
        note.public = public
        return note


class Leading(str):
    """A note that goes before all others."""


def public(note: str) -> str:
    return note.public if isinstance(note, Quoting) else note


def count(n: int, noun: str) -> str:
    """`count(2, "row")` is "2 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def figure(value: float) -> str:
    """A number for reading: four digits, or all of its whole ones."""
    if isnan(value):
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def listing(items: Iterable[object], limit: int = 6) -> str:
    """The first few items, and how many more there are."""
    texts = [abridge(str(item)) for item in items]
    if len(texts) <= limit + 1:
        return ", ".join(texts)
    return f"{', '.join(texts[:limit])} and {len(texts) - limit:,} more"


def shorten(text: str, limit: int = 48) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def abridge(name: str, limit: int = 48) -> str:
    """A long name without its middle. Questions that start alike differ at their ends."""
    head = (limit - 1) * 2 // 5
    return name if len(name) <= limit else f"{name[:head].rstrip()}…{name[head + 1 - limit :].lstrip()}"


def printable(text: str) -> str:
    """The text with each character that could steer a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(wrong.lower(), by_lower, n=1)
    return (
        f"Did you mean {by_lower[close[0]]!r}?"
        if close
        else f"Choose from: {listing(by_lower.values(), 12)}."
    )
