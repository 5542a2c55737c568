"""Turns short texts into vectors, with a sentence model that ONNX Runtime runs on this machine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.embedding.cache import VectorCache
from whichk.io.embedding.files import DEFAULT_MODEL
from whichk.io.embedding.network import SentenceModel
from whichk.io.embedding.non_answers import says_nothing
from whichk.io.output import expanded
from whichk.stored import require
from whichk.words import Quoting, count

__all__ = ["DEFAULT_MODEL", "MOST_TEXTS", "Embedder", "SentenceModel"]

MOST_TEXTS = 2_000_000
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MOST_UNREAD = 0.1  # of the texts, in a fit
_TEXTS_AT_ONCE = 2000  # an interrupted run keeps the vectors of each such block


@dataclass(frozen=True)
class Embedder:
    """Which model embeds which column."""

    column: str
    model: str  # a name on Hugging Face, or a folder
    checksum: int | None = None  # of its weights and settings, once it has been fitted with
    # In models of versions 1 and 2, the full weights embed every text, and no setting but CLS pooling counts.
    plain: bool = False

    @classmethod
    def from_dict(cls, document: Any) -> "Embedder":
        require(isinstance(document, dict) and type(document.get("checksum")) is int, "embedder")
        column, model, plain = document.get("column"), document.get("model"), document.get("plain", True)
        require(isinstance(column, str) and isinstance(model, str) and isinstance(plain, bool), "embedder")
        return cls(column, model, document["checksum"], plain)

    def to_dict(self) -> dict[str, Any]:
        """A folder goes by its own name, without the path to it."""
        folder = expanded(self.model)
        return vars(self) | {"model": folder.resolve().name if folder.is_dir() else self.model}

    def embed(
        self, texts: Sequence[str], download: bool, run: Run
    ) -> tuple["Embedder", np.ndarray, list[str]]:
        """This embedder with its checksum, a unit vector for each text, and notes.

        A text that is empty, that says nothing, or that the model cannot read has NaN.
        """
        model = SentenceModel(self.model, download, self.plain)
        if self.checksum not in (None, model.checksum):
            raise ValueError(
                f"{self.model} is not the embedder that the model was fitted with. Give that with --embedder."
            )
        rows = Counter(filter(None, map(str.strip, texts)))
        empty = set() if self.plain else set(filter(says_nothing, rows))
        unread = (
            set() if self.plain else {text for text in rows if text not in empty and not model.reads(text)}
        )
        n_empty, n_unread = (sum(rows[text] for text in some) for some in (empty, unread))
        if self.checksum is None:
            self._require_readable(rows.total() - n_empty, n_unread)
        distinct = sorted(rows.keys() - empty - unread, key=lambda text: (len(text), text))
        cache = VectorCache(model.checksum)
        vectors = _vectors(distinct, model, cache, run)
        places = {text: place for place, text in enumerate(distinct)}
        notes = []
        if n_empty:
            notes.append(f"Gave no label to {count(n_empty, 'text')} of the kind of 'No comment'.")
        if n_unread:
            notes.append(f"Gave no label to {count(n_unread, 'text')} in a script that the embedder lacks.")
        if cache.path:
            kept = "Kept the vectors in {}, for the next run."
            notes.append(Quoting(kept.format(cache.path), kept.format("a private cache")))
        found = vectors[[places.get(text.strip(), -1) for text in texts]]
        return replace(self, checksum=model.checksum), found, notes

    def _require_readable(self, n_texts: int, n_unread: int) -> None:
        if not n_texts:
            raise ValueError(f"Column {self.column!r} holds only texts such as 'No comment'. Name another.")
        if n_unread > _MOST_UNREAD * n_texts:
            raise ValueError(
                f"{n_unread / n_texts:.0%} of the texts in {self.column!r} are in a script that the embedder "
                f"{self.model} does not know. Name one that does, such as --embedder {_MULTILINGUAL}"
            )


def _vectors(texts: Sequence[str], model: SentenceModel, cache: VectorCache, run: Run) -> np.ndarray:
    """A row for each text, and a last one of NaN."""
    vectors = np.full((len(texts) + 1, model.width), np.nan, np.float32)
    lacking = cache.fill(texts, vectors)
    for start in range(0, len(lacking), _TEXTS_AT_ONCE):
        places = lacking[start : start + _TEXTS_AT_ONCE]
        block = [texts[place] for place in places]
        vectors[places] = model.embed(block, run)
        cache.keep(block, vectors[places])
        run.report("Embedding texts", start + len(places), len(lacking))
    return vectors
