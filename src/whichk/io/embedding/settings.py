"""What sentence-transformers saves beside a model's weights: its pooling, its prompt and its limits."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whichk.io.embedding.files import LIMITS, MODULES, POOLING, PROMPTS

MOST_TOKENS = 256  # of one text
_OWN_MODULES = ("Transformer", "Pooling", "Normalize")


def _weighted_mean(tokens: np.ndarray, start: int) -> np.ndarray:
    return np.average(tokens[:, start:], axis=1, weights=np.arange(start, tokens.shape[1]) + 1)


# Each pooling, with its key in older files, as a function of the tokens' vectors and the first that counts.
_POOLINGS: dict[str, tuple[str, Callable[[np.ndarray, int], np.ndarray]]] = {
    "cls": ("cls_token", lambda tokens, start: tokens[:, start]),
    "max": ("max_tokens", lambda tokens, start: tokens[:, start:].max(axis=1)),
    "mean": ("mean_tokens", lambda tokens, start: tokens[:, start:].mean(axis=1)),
    "mean_sqrt_len_tokens": (
        "mean_sqrt_len_tokens",
        lambda tokens, start: tokens[:, start:].sum(axis=1) / np.sqrt(tokens.shape[1] - start),
    ),
    "weightedmean": ("weightedmean_tokens", _weighted_mean),
    "lasttoken": ("lasttoken", lambda tokens, start: tokens[:, -1]),
}


@dataclass(frozen=True)
class Settings:
    poolings: tuple[str, ...] = ("mean",)  # their vectors are set end to end
    prompt: str = ""
    pools_prompt: bool = True
    most_tokens: int = MOST_TOKENS
    lower_case: bool = False
    other_modules: tuple[str, ...] = ()  # such as Dense, which the ONNX file must then hold

    @classmethod
    def read(cls, folder: Path, plain: bool) -> "Settings":
        pooling = _document(folder / POOLING)
        if plain:
            return cls(("cls",) if pooling.get("pooling_mode_cls_token") else ("mean",))
        flagged = [mode for mode, (key, _) in _POOLINGS.items() if pooling.get(f"pooling_mode_{key}")]
        modes = pooling.get("pooling_mode") or flagged or "mean"
        modes = (modes,) if isinstance(modes, str) else tuple(modes)
        if unknown := set(modes) - set(_POOLINGS):
            raise ValueError(f"its pooling {unknown.pop()!r} is unknown")
        prompts, limits = _document(folder / PROMPTS), _document(folder / LIMITS)
        named = {name.lower(): prompt for name, prompt in (prompts.get("prompts") or {}).items()}
        modules = {each["type"].rpartition(".")[2]: each["path"] for each in _document(folder / MODULES)}
        if "Pooling" in modules and not (Path(POOLING).parent.name == modules["Pooling"] and pooling):
            raise ValueError(f"it lacks {POOLING}")
        return cls(
            modes,
            named.get("clustering") or named.get(str(prompts.get("default_prompt_name")).lower()) or "",
            pooling.get("include_prompt", True),
            min(MOST_TOKENS, limits.get("max_seq_length") or MOST_TOKENS),
            bool(limits.get("do_lower_case")),
            tuple(kind for kind in modules if kind not in _OWN_MODULES),
        )

    def pooled(self, tokens: np.ndarray, start: int) -> np.ndarray:
        return np.hstack([_POOLINGS[mode][1](tokens, start) for mode in self.poolings])


def _document(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
