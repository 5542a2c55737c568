"""The vectors of texts that were embedded before, in a file that only the user can read."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

import numpy as np

MOST_BYTES = 400_000_000  # of vectors; those that were used longest ago make room
_BLOCK = 500


class VectorCache:
    """It holds hashes of the texts, not the texts. Where it cannot be used, they are simply embedded."""

    def __init__(self, checksum: int) -> None:
        self._salt = checksum.to_bytes(4)
        self.path: Path | None = None
        with suppress(OSError, RuntimeError):  # the latter without a home folder
            usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whichk"
            if folder := os.environ.get("WHICHK_CACHE_DIR", str(usual)):
                Path(folder).mkdir(0o700, parents=True, exist_ok=True)
                (path := Path(folder) / "vectors.sqlite").touch(0o600)
                path.chmod(0o600)
                self.path = path

    def fill(self, texts: Sequence[str], vectors: np.ndarray) -> list[int]:
        """Copies the vectors that are known into their rows, and gives the places of the other texts."""
        lacking = {self._key(text): place for place, text in enumerate(texts)}
        keys = list(lacking)
        with suppress(sqlite3.Error, ValueError), self._opened() as database:
            for block in (keys[start : start + _BLOCK] for start in range(0, len(keys), _BLOCK)):
                listed = f"WHERE key IN ({','.join('?' * len(block))})"
                for key, vector in database.execute(f"SELECT key, vector FROM vectors {listed}", block):
                    vectors[lacking[key]] = np.frombuffer(vector, "<f4")
                    del lacking[key]
                database.execute(f"UPDATE uses SET time = ? {listed}", [time.time(), *block])
        return list(lacking.values())

    def keep(self, texts: Sequence[str], vectors: np.ndarray) -> None:
        keys, now = list(map(self._key, texts)), time.time()
        with suppress(sqlite3.Error), self._opened() as database:
            rows = list(zip(keys, map(np.ndarray.tobytes, vectors.astype("<f4")), strict=True))
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
            database.executemany(
                "REPLACE INTO uses VALUES (?, ?, ?)", [(key, now, len(v)) for key, v in rows]
            )
            [(held,)] = database.execute("SELECT total(size) FROM uses")
            if held > MOST_BYTES:
                newer = "SELECT key, sum(size) OVER (ORDER BY time DESC, key) AS held FROM uses"
                old = database.execute(
                    f"SELECT key FROM ({newer}) WHERE held > ?", [0.9 * MOST_BYTES]
                ).fetchall()
                for table in ("vectors", "uses"):
                    database.executemany(f"DELETE FROM {table} WHERE key = ?", old)

    def _key(self, text: str) -> bytes:
        return blake2b(text.encode(errors="replace"), digest_size=16, salt=self._salt).digest()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """The times of use lie apart, so that a use does not write the vectors again."""
        with closing(sqlite3.connect(self.path or ":memory:")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            database.execute(
                "CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL, size INTEGER)"
            )
            yield database
