"""Turns a log of events into one row for each customer."""

from dataclasses import dataclass
from typing import Any

from whichk.stored import read_texts, require


@dataclass(frozen=True)
class Events:
    """Which columns of a log are summed up."""

    per: str
    date: str | None
    amounts: tuple[str, ...]

    @classmethod
    def from_dict(cls, document: Any) -> "Events":
        require(isinstance(document, dict) and isinstance(document.get("per"), str), "events")
        require(isinstance(document.get("date", 0), str | None), "events")
        return cls(document["per"], document["date"], read_texts(document, "amounts"))
