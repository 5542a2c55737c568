"""Turns a file's bytes into the one form of text that DuckDB reads: UTF-8 with one kind of line end."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

from whichk.io.sql import MAX_ROW_BYTES, Database

LARGE_BYTES = 64_000_000  # a larger file is read where it lies, as UTF-8, and its text is never held
_BLOCK = 2**22
# A table has too few words to tell code pages apart: given more of them, detectors read "£5" as Thai.
# Latin-1 has a letter for every byte, so it serves for the code pages that Windows-1252 cannot hold.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "latin-1"]
_CELL_OR_END = re.compile(r'((?<![^,;\t|\r\n ])"[^"]*(?:""[^"]*)*"(?![^,;\t|\r\n ]))|\r\n?')


@dataclass(frozen=True)
class Decoded:
    path: Path
    encoding: str  # that of the original, to write its labels in
    notes: list[str]


def is_large(path: Path, packing: int = 1) -> bool:
    return path.stat().st_size * packing > LARGE_BYTES


def as_utf8(database: Database, path: Path, encoding: str | None) -> Decoded:
    """A copy, or a large file itself where DuckDB can read it as it is."""
    if encoding or not is_large(path):
        return utf8_copy(database, path, encoding)
    with path.open("rb") as file:
        encoding = "utf-8-sig" if file.read(3) == codecs.BOM_UTF8 else "utf-8"
        mixed = _has_mixed_ends(file)
    return utf8_copy(database, path, encoding) if mixed else Decoded(path, encoding, [])


def utf8_copy(database: Database, path: Path, encoding: str | None) -> Decoded:
    guessed = encoding is None
    encoding = encoding or encoding_of(path.read_bytes(), database.source)
    copy = database.folder / "utf8.txt"
    try:
        encoding = codecs.lookup(encoding).name
        with (
            path.open(encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            marked = text.read(1) == "\ufeff"
            if not marked:
                text.seek(0)
            out.writelines(map(_with_line_feeds, _blocks(text)))
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"Cannot read {database.source} as {encoding} ({error}). Name its encoding with --encoding."
        ) from None
    if marked:
        encoding = "utf-8-sig" if encoding.startswith("utf-8") else encoding[:6]
    note = "Took the text for Western European. If letters look wrong, name their code page with --encoding."
    return Decoded(copy, encoding, [note] if guessed and not encoding.startswith("utf") else [])


def encoding_of(content: bytes, source: str) -> str:
    with suppress(UnicodeDecodeError):  # this spares most runs the 0.05 s of loading chardet
        if "\0" not in content.decode():
            return "utf-8"
    import chardet

    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise ValueError(
            f"{source} is not a table in any format that whichk reads. "
            "If it is text, name its encoding with --encoding."
        )
    return "utf-8" if found == "ascii" else found


def _has_mixed_ends(file: BinaryIO) -> bool:
    """Whether the lines end in anything but all LF or all CRLF."""
    ends = set()
    while block := file.read(_BLOCK):
        block += file.read(1) if block.endswith(b"\r") else b""
        if b"\r" not in block:
            ends |= {"LF"} if b"\n" in block else set()
        elif block.count(b"\r") == block.count(b"\r\n") == block.count(b"\n"):
            ends.add("CRLF")
        else:
            return True
    return len(ends) > 1


def _blocks(text: TextIO) -> Iterator[str]:
    """Whole lines, with an even number of quotation marks unless one stands alone, as in 5" nail."""
    while block := text.read(_BLOCK) + text.readline():
        lines, quotes, room = [block], block.count('"') if '"' in block else 0, MAX_ROW_BYTES
        while quotes % 2 and room > 0 and (line := text.readline()):
            lines.append(line)
            quotes, room = quotes + line.count('"'), room - len(line)
        yield "".join(lines)


def _with_line_feeds(block: str) -> str:
    """A line break within a quoted cell is part of the cell, and stays as it is."""
    if "\r" not in block:
        return block
    if "\r" in "".join(block.split('"')[1::2]):
        return _CELL_OR_END.sub(lambda match: match[1] or "\n", block)
    return block.replace("\r\n", "\n").replace("\r", "\n")
