"""A sentence model: its tokenizer, its ONNX network and its pooling."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np

from whichk.compute.threads import Run
from whichk.io.embedding.files import EXTERNAL, QUANTISED, TOKENIZER, model_files
from whichk.io.embedding.settings import Settings
from whichk.words import listing, shorten

_MOST_CHARACTERS = 4000  # of one text
_BATCH_TOKENS = 512
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_POOLED = "sentence_embedding"  # the output of a network that holds its own pooling
# A model that knows a script needs fewer tokens for each letter. One that does not spells the words out.
_TOKENS_PER_LETTER, _TOKENS_PER_WIDE_LETTER, _MOST_UNKNOWN = 0.75, 1.2, 0.2


class SentenceModel:
    """With `download`, a model that is not on this machine yet is fetched from Hugging Face."""

    def __init__(self, name: str, download: bool, plain: bool = False) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise ValueError("Embedding texts needs an extra: pip install 'whichk[text]'") from None
        folder, weights = model_files(name, download, plain)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # threads share out the batches
        try:
            self._settings = Settings.read(folder, plain)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(self._settings.most_tokens)
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # neither library has a common class of errors
            cause = shorten(str(error), 120)
            raise ValueError(f"Cannot load the embedder {name} ({cause}). Fetch it again.") from None
        self._inputs = {
            each.name: np.int32 if "int32" in each.type else np.int64 for each in self._session.get_inputs()
        }
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = _POOLED if _POOLED in outputs and self._settings.other_modules else outputs[0]
        lacking = [f"input {each}" for each in self._inputs if each not in _INPUTS]
        lacking += [f"module {each}" for each in self._settings.other_modules if self._output != _POOLED]
        if lacking:
            raise ValueError(
                f"whichk cannot run the embedder {name}, for its {listing(lacking, 2)}. Name another."
            )
        # Quantised weights scale each batch by its own range, so a text must go alone to have one vector.
        self._batch_tokens = 1 if weights.name == Path(QUANTISED).name else _BATCH_TOKENS
        self.checksum = _checksum(weights, None if plain else self._settings)

    @cached_property
    def width(self) -> int:
        return self.embed(["a"], Run()).shape[1]

    def embed(self, texts: Sequence[str], run: Run) -> np.ndarray:
        """A vector of length one for each text, which does not depend on the others."""
        heads = [self._settings.prompt + text[:_MOST_CHARACTERS] for text in texts]
        heads = [head.lower() for head in heads] if self._settings.lower_case else heads
        tokens = [each.ids for each in self._tokenizer.encode_batch(heads)]
        lengths, batches = np.array(list(map(len, tokens))), []
        for length in np.unique(lengths):  # texts of one length need no padding
            alike, size = np.flatnonzero(lengths == length), max(1, self._batch_tokens // length)
            batches += np.split(alike, range(size, len(alike), size))
        found = run.map(lambda batch: self._vectors(np.array([tokens[i] for i in batch])), batches)
        return np.vstack(found)[np.argsort(np.concatenate(batches))]

    def reads(self, text: str) -> bool:
        """Whether the model knows the script of most of the text's letters. All models know the Latin one."""
        if text.isascii():
            return True
        letters = [each for each in text[:100] if each.isalpha()]
        if 2 * sum(each > "\u024f" and not "\u1e00" <= each <= "\u1eff" for each in letters) <= len(letters):
            return True
        ids = self._tokenizer.encode(text[:100], add_special_tokens=False).ids
        room = sum(map(_most_tokens, "".join(text[:100].split())))
        return len(ids) <= room + 1 and sum(map(self._unknown.__contains__, ids)) <= _MOST_UNKNOWN * len(ids)

    @cached_property
    def _unknown(self) -> set[int | None]:
        return {self._tokenizer.token_to_id(each) for each in ("[UNK]", "<unk>")}

    @cached_property
    def _first_pooled(self) -> int:
        """The first token after the prompt, which by itself may end in a special token."""
        if self._settings.pools_prompt or not self._settings.prompt:
            return 0
        ids = self._tokenizer.encode(self._settings.prompt).ids
        return len(ids) - (ids[-1] in self._tokenizer.encode("").ids)

    def _vectors(self, ids: np.ndarray) -> np.ndarray:
        positions = np.broadcast_to(np.arange(ids.shape[1]), ids.shape)
        given = dict(zip(_INPUTS, (ids, np.ones_like(ids), np.zeros_like(ids), positions), strict=True))
        inputs = {name: given[name].astype(kind) for name, kind in self._inputs.items()}
        [found] = self._session.run([self._output], inputs)
        found = found.astype(np.float32, copy=False)
        if found.ndim > 2:  # a vector for each token
            found = self._settings.pooled(found, min(self._first_pooled, ids.shape[1] - 1))
        return found / np.linalg.norm(found, axis=1, keepdims=True).clip(1e-12)


def _most_tokens(character: str) -> float:
    if not character.isalpha():
        return 1
    return _TOKENS_PER_WIDE_LETTER if east_asian_width(character) == "W" else _TOKENS_PER_LETTER


def _checksum(weights: Path, settings: Settings | None) -> int:
    if settings is None:
        return zlib.crc32(weights.read_bytes())
    checksum = zlib.crc32(json.dumps(astuple(settings)).encode())
    for path in filter(Path.is_file, (weights.with_name(weights.name + end) for end in ("", *EXTERNAL))):
        with path.open("rb") as file:
            while block := file.read(2**24):
                checksum = zlib.crc32(block, checksum)
    return checksum
