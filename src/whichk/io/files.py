"""Opens a file as a table, whatever its format and however it is packed."""

import re
import shutil
import sys
import zlib
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO

from whichk.io.readers.formats import WORKBOOK, format_of
from whichk.io.sql import Database
from whichk.io.table import LocalTable, ReadOptions, empty_source, unreadable
from whichk.words import listing

_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff")
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_PACKINGS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\0"}
_OWN_PARTS = ("[Content_Types].xml", "mimetype", "format.npy")  # of a workbook, and of a sparse matrix
_DOCUMENTS = (".md", ".pdf", ".doc", ".docx", ".html", ".rtf", ".names")
_DOCUMENT_NAMES = ("readme", "license", "licence")


def open_file(path: Path, options: ReadOptions, n_jobs: int | None = None) -> LocalTable:
    """The path `-` is standard input."""
    database = Database("standard input" if str(path) == "-" else path.name or str(path), n_jobs)
    try:
        table = _open(database, path, options)
    except (EOFError, zlib.error) as error:
        raise ValueError(f"{database.source} is cut short or damaged ({error}). Fetch it again.") from None
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    table.path = path.resolve()
    return table


def _open(database: Database, path: Path, options: ReadOptions) -> LocalTable:
    name, notes = path.name, list[str]()
    if str(path) == "-":
        path = _spool(sys.stdin.buffer, database.folder / "input")
    elif not path.is_file():  # a pipe can be read only once
        with path.open("rb") as pipe:
            path = _spool(pipe, database.folder / "input")
    if _start(path).startswith(_ZIP_STARTS):
        path, name, notes = _unzipped(database, path, name)
    path = _unpacked(database, path)
    if not (start := _start(path)):
        raise empty_source(database.source)
    if start.startswith(_IMAGE_STARTS):
        raise ValueError(f"{database.source} is an image, not a table. For its colours, use whichk palette.")
    if start[257:262] == b"ustar":
        raise ValueError(f"{database.source} is a tar archive. Unpack it, and name a file or the folder.")
    kind = format_of(start, name)
    if options.sheet is not None and kind is not WORKBOOK:
        raise ValueError(f"{database.source} is not a workbook, so it has no sheets. Leave out --sheet.")
    table = kind.read(database, path, options)
    table.notes[:0] = notes
    return table


def _unpacked(database: Database, path: Path) -> Path:
    start = _start(path)
    library = next((name for name, sign in _PACKINGS.items() if re.match(sign, start)), None)
    if library is None:
        return path
    import lzma

    try:
        with import_module(library).open(path) as packed:
            return _spool(packed, database.folder / "unpacked")
    except (lzma.LZMAError, OSError) as error:
        raise (error if getattr(error, "errno", None) else EOFError(error)) from None


def _unzipped(database: Database, path: Path, name: str) -> tuple[Path, str, list[str]]:
    """The one table in a zip archive, its name, and a note on the rest. Formats built on zip stay whole."""
    import lzma
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.namelist() if not each.endswith("/") and not _is_hidden(each)]
            if any(each in _OWN_PARTS for each in members):
                return path, name, []
            tables = [each for each in members if not _is_document(each)]
            if len(tables) != 1:
                raise ValueError(
                    f"{database.source} is an archive of {listing(members) or 'nothing'}, not of one table. "
                    "Unpack it, and name a file or the folder."
                )
            with archive.open(tables[0]) as member:
                path = _spool(member, database.folder / "unzipped")
    except (zipfile.BadZipFile, lzma.LZMAError, RuntimeError) as error:  # the last for a password or a method
        raise unreadable(database.source, "a workbook or a zip archive", error) from None
    name, *others = (PurePosixPath(each).name for each in dict.fromkeys(tables + members))
    return path, name, [f"Read {name} from the archive, and not {listing(others)}."] if others else []


def _is_hidden(member: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)


def _is_document(member: str) -> bool:
    name = PurePosixPath(member.lower())
    return name.suffix in _DOCUMENTS or name.stem in _DOCUMENT_NAMES


def _spool(stream: IO[bytes], path: Path) -> Path:
    with path.open("wb") as out:
        shutil.copyfileobj(stream, out)
    return path


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**16)
