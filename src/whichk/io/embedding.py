"""Turns short texts into vectors, with a sentence model that ONNX Runtime runs on this machine."""

import json
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.output import expanded
from whichk.stored import require

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TEXTS = 2_000_000
_WEIGHTS, _TOKENIZER, _POOLING = ("onnx/model.onnx", "model.onnx"), "tokenizer.json", "1_Pooling/config.json"
_MOST_TOKENS, _MOST_CHARACTERS = 256, 4000  # of one text
_BATCH_TOKENS, _TEXTS_AT_ONCE = 1024, 20_000


@dataclass(frozen=True)
class Embedder:
    """Which model embeds which column."""

    column: str
    model: str  # a name on Hugging Face, or a folder
    checksum: int | None = None  # of its weights

    @classmethod
    def from_dict(cls, document: Any) -> "Embedder":
        require(isinstance(document, dict) and type(document.get("checksum")) is int, "embedder")
        require(
            isinstance(document.get("column"), str) and isinstance(document.get("model"), str), "embedder"
        )
        return cls(document["column"], document["model"], document["checksum"])

    def to_dict(self) -> dict[str, Any]:
        """A folder goes by its own name, without the path to it."""
        folder = expanded(self.model)
        return vars(self) | {"model": folder.resolve().name if folder.is_dir() else self.model}


class SentenceModel:
    """With `download`, a model that is not on this machine yet is fetched from Hugging Face."""

    def __init__(self, name: str, download: bool, n_jobs: int) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise ValueError("Embedding texts needs an extra: pip install 'whichk[text]'") from None
        folder = expanded(name) if expanded(name).is_dir() else _snapshot(name, download)
        weights = next((folder / each for each in _WEIGHTS if (folder / each).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise ValueError(f"The embedder {name} needs the files {_TOKENIZER} and {' or '.join(_WEIGHTS)}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = n_jobs, 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # neither library has a common class of errors
            raise ValueError(
                f"Cannot load the embedder {name} ({str(error)[:120]}). Fetch it again."
            ) from None
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        self.checksum = zlib.crc32(weights.read_bytes())

    def embed(self, texts: Sequence[str], run: Run) -> np.ndarray:
        """A vector of length one for each text, and NaN for an empty one. Equal texts are embedded once."""
        distinct = sorted(set(filter(None, map(str.strip, texts))), key=lambda text: (len(text), text))
        width = self._vectors(np.array([self._tokenizer.encode("").ids])).shape[1]
        vectors = np.full((len(distinct) + 1, width), np.nan, np.float32)
        for start in range(0, len(distinct), _TEXTS_AT_ONCE):
            heads = [text[:_MOST_CHARACTERS] for text in distinct[start : start + _TEXTS_AT_ONCE]]
            tokens, done = [each.ids for each in self._tokenizer.encode_batch(heads)], start
            lengths = np.array(list(map(len, tokens)))
            # Texts of one length need no padding, so no vector depends on the others in its batch.
            for length in np.unique(lengths):
                alike = np.flatnonzero(lengths == length)
                for batch in np.array_split(alike, -(-len(alike) * length // _BATCH_TOKENS)):
                    vectors[start + batch] = self._vectors(np.array([tokens[i] for i in batch]))
                    run.report("Embedding texts", done := done + len(batch), len(distinct))
        places = {text: place for place, text in enumerate(distinct)}
        return vectors[[places.get(text.strip(), -1) for text in texts]]

    def _vectors(self, ids: np.ndarray) -> np.ndarray:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [found, *_] = self._session.run(
            None, {each.name: inputs[each.name].astype(np.int64) for each in self._session.get_inputs()}
        )
        pooled = found if found.ndim == 2 else found[:, 0] if self._first_token else found.mean(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)


def _snapshot(name: str, download: bool) -> Path:
    """The folder of a model in Hugging Face's cache. Only its weights and two JSON files are ever fetched."""
    from huggingface_hub import hf_hub_download

    def fetched(file: str, offline: bool) -> Path | None:
        with suppress(Exception):  # the hub's errors have no common class, and none has another cure
            return Path(hf_hub_download(name, file, local_files_only=offline))
        return None

    if (tokenizer := fetched(_TOKENIZER, True)) and any(fetched(each, True) for each in _WEIGHTS):
        return tokenizer.parent
    if not download:
        raise ValueError(
            f"The model's embedder, {name}, is not on this machine. "
            "Add --text COLUMN to download it, or give its folder with --embedder."
        )
    print(
        f"Downloading the embedder {name} from huggingface.co, once. No text leaves this machine.",
        file=sys.stderr,
    )
    if (tokenizer := fetched(_TOKENIZER, False)) and any(fetched(each, False) for each in _WEIGHTS):
        fetched(_POOLING, False)
        return tokenizer.parent
    raise ValueError(
        f"Could not download {name} with ONNX weights: check the network and the name, or give a "
        "folder with --embedder."
    )
