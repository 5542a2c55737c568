"""The files of a sentence model, in a folder or in Hugging Face's cache."""

import sys
from collections.abc import Iterable
from pathlib import Path

from whichk.io.output import expanded
from whichk.words import shorten

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model.onnx", "model.onnx")
QUANTISED = "onnx/model_quantized.onnx"
POOLING, MODULES = "1_Pooling/config.json", "modules.json"
PROMPTS, LIMITS = "config_sentence_transformers.json", "sentence_bert_config.json"
EXTERNAL = ("_data", ".data")  # the endings of the files beside the weights that hold their larger tensors
_LAST = "config.json"  # it is fetched after all others, so its presence shows that none of them failed


class DownloadError(ValueError):
    """A model could not be fetched."""


def model_files(name: str, download: bool, plain: bool) -> tuple[Path, Path]:
    """The model's folder and its weights. With `download`, one that is not on this machine is fetched."""
    if expanded(name).is_dir():
        folder, choices = expanded(name), list(WEIGHTS)
    else:
        choices = [QUANTISED] if name == DEFAULT_MODEL and not plain else list(WEIGHTS)
        folder = _cached(name, choices, plain) or _fetched(name, choices, download)
    weights = _first(folder, choices)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise ValueError(f"The embedder {name} needs the files {TOKENIZER} and {' or '.join(choices)}.")
    return folder, weights


def _first(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _cached(name: str, weights: list[str], plain: bool) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, TOKENIZER if plain else _LAST)
    except ValueError:  # no name that the hub would take
        return None
    folder = Path(found).parent if isinstance(found, str) else None
    return folder if folder and _first(folder, weights) and _first(folder, [TOKENIZER]) else None


def _fetched(name: str, weights: list[str], download: bool) -> Path:
    """Only weights and JSON files are ever fetched, and no code."""
    from huggingface_hub import hf_hub_download, list_repo_files

    if not download:
        raise ValueError(
            f"The model's embedder, {name}, is not on this machine. "
            "Add --text COLUMN to download it, or give its folder with --embedder."
        )
    said = f"Downloading the embedder {name} from huggingface.co, once. No text leaves this machine."
    print(said, file=sys.stderr)
    try:
        listed = list_repo_files(name)
        first = next((each for each in weights if each in listed), None)
        own = [first + end for end in ("", *EXTERNAL)] if first else []
        wanted = [TOKENIZER, POOLING, MODULES, PROMPTS, LIMITS, *own, _LAST]
        paths = {each: Path(hf_hub_download(name, each)) for each in wanted if own and each in listed}
    except Exception as error:  # the hub's errors have no common class, and none has another cure
        raise DownloadError(
            f"Could not download {name} ({shorten(str(error), 80)}). Check the network and the name, or give "
            "a folder with --embedder."
        ) from None
    if TOKENIZER not in paths:
        raise ValueError(f"The embedder {name} needs the files {TOKENIZER} and {' or '.join(weights)}.")
    return paths[TOKENIZER].parent
