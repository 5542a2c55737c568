"""The endings that the name of each kind of output may have."""

from pathlib import Path

from whichk.io.output import PathLike

_SUFFIXES = {
    "plot": (".png", ".svg", ".pdf"),
    "profile": (".csv", ".xlsx"),
    "tree": (".txt", ".sql"),
    "plan": (".csv",),
}


def checked_suffix(path: PathLike, kind: str) -> str:
    """The path's suffix in lower case. One that this kind of output cannot have is refused."""
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES[kind]:
        endings = " or ".join(", ".join(_SUFFIXES[kind]).rsplit(", ", 1))
        raise ValueError(f"Cannot write a {kind} to {path}. End its name with {endings}.")
    return suffix
