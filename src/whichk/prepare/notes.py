"""Sentences on what the plan has guessed."""

from collections.abc import Collection, Mapping, Sequence

from whichk.prepare.plan import Level, Plan
from whichk.words import listing

_NOTED_COLUMNS = 4


def on_codes(codes: Mapping[str, Sequence[Level]], names: Sequence[str]) -> list[str]:
    marks = _by_column({name: " and ".join(map(str, own)) for name, own in codes.items()}, names)
    return [f"Took {marks} for missing, as lying off the scale; --keep-strays does not."] if marks else []


def on_skips(levels: Mapping[str, Level], names: Sequence[str]) -> list[str]:
    marks = _by_column({name: repr(level) for name, level in levels.items()}, names)
    return [f"Took {marks} for skipped questions, as the very same rows have it."] if marks else []


def on_logs(plan: Plan, guessed: Collection[str]) -> list[str]:
    logged = [each.column for each in plan if each.log]
    why = ", as a few large amounts would outweigh the rest" if set(logged) <= set(guessed) else ""
    return (
        [f"Took the logarithm of {listing(plan[name].label or name for name in logged)}{why}."]
        if logged
        else []
    )


def _by_column(marks: Mapping[str, str], names: Sequence[str]) -> str:
    columns: dict[str, list[str]] = {}
    for name in filter(marks.__contains__, names):
        columns.setdefault(marks[name], []).append(name)
    return "; ".join(f"{mark} in {listing(own, _NOTED_COLUMNS)}" for mark, own in columns.items())
