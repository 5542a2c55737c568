"""Writing a file so that nothing is lost: not the input, and not an older output if this one fails."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

_FORMATS = {
    "Parquet": (".parquet", ".pq"),
    "CSV": (".csv", ".tsv"),
    "JSON Lines": (".jsonl", ".ndjson"),
    "Excel": (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    "Feather": (".feather", ".arrow"),
}
# On Windows, a private folder would pass its permissions on to the draft, which would keep them.
_DRAFT_MODE = 0o700 if os.name == "posix" else 0o777


def data_format(path: Path) -> str | None:
    """The format of a file that counts as part of its folder's table."""
    name = path.name.lower().removesuffix(".gz")
    return next((kind for kind, suffixes in _FORMATS.items() if name.endswith(suffixes)), None)


def expanded(path: PathLike) -> Path:
    """With ~ as the home folder. `Path.expanduser` raises for a name such as ~old.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuses a path that cannot be written, or that is one of `inputs` under any name."""
    with _explaining(path):
        _check(path, list(map(expanded, inputs)))


def _check(path: PathLike, inputs: list[Path]) -> None:
    target = _target(path)
    if data_format(target) and any(_target(source) in target.parents for source in inputs):
        raise ValueError(
            f"{path} is in the input folder, and would count as part of it. Choose another place."
        )
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise ValueError(f"{path} is an input, and would be replaced. Choose another name.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}: its folder does not exist. Make the folder first.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied. Choose another place.")


@contextmanager
def atomically(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Gives a path of the same name to write to, which replaces `path` once the block has succeeded."""
    check_output(path, inputs)
    target = _target(path)
    folder = target.parent / f".whichk-{os.urandom(8).hex()}"
    try:
        with _explaining(path):
            folder.mkdir(_DRAFT_MODE)
            yield (draft := folder / Path(path).name)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _target(path: PathLike) -> Path:
    return Path(os.path.realpath(expanded(path)))


@contextmanager
def _explaining(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from None
