"""The JSON file of a saved model."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from whichk.geometry.base import Assigner, NearestCenter
from whichk.io.output import PathLike, atomically, expanded
from whichk.prepare.encoder import Encoder
from whichk.prepare.steps import Blank, Log, Standardise, Step, UnitLength
from whichk.prepare.treatment import METRICS
from whichk.stored import plain, read_array, require
from whichk.version import __version__

FORMAT, VERSION = "whichk-model", 1
_MAX_BYTES = 1_000_000_000


def write_model(encoder: Encoder, assigner: Assigner, path: PathLike) -> None:
    if not isinstance(assigner, NearestCenter):
        raise ValueError(
            "This estimator's labels are not simply the nearest centre, so centres cannot stand for it. "
            "Save the estimator with its own library."
        )
    blank, log, scale = encoder.step(Blank), encoder.step(Log), encoder.step(Standardise)
    document = {"format": FORMAT, "version": VERSION, "written_by": f"whichk {__version__}"}
    document |= {key: getattr(encoder, key) for key in ("features", "named", "decimal")}
    document |= {
        "metric": METRICS[bool(encoder.step(UnitLength))],
        "placeholders": blank and blank.placeholders,
    }
    document |= {
        "log_offsets": log and log.offsets,
        "means": scale and scale.means,
        "scales": scale and scale.scales,
    }
    document |= {"centers": assigner.centers}
    lines = ",\n".join(f' "{key}": {json.dumps(plain(value))}' for key, value in document.items())
    with atomically(path) as draft:
        draft.write_text(f"{{\n{lines}\n}}\n", encoding="ascii")


def read_model(path: PathLike) -> tuple[Encoder, Assigner]:
    document = _read_document(expanded(path))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a whichk model. Make one with --save or result.save.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} is a version {version} model, and this whichk reads version {VERSION}. Upgrade it."
        )
    try:
        return _version_1(document)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}. Save the model again.") from None


def _read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            if path.stat().st_size > _MAX_BYTES or b"{" not in file.peek(64)[:64]:
                return None
            return json.load(file)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged or not a whichk model ({error}). Save the model again."
        ) from None


def _version_1(document: dict[str, Any]) -> tuple[Encoder, Assigner]:
    choices: dict[str, Any] = {
        "version": [1],
        "named": [True, False],
        "metric": METRICS,
        "decimal": [None, ".", ","],
    }
    for key, allowed in choices.items():
        require(document.get(key, ...) in allowed, key)
    features: Any = document.get("features")
    require(isinstance(features, list) and all(isinstance(name, str) for name in features), "features")
    require(0 < len(set(features)) == len(features), "features")
    steps: list[Step] = []
    if document.get("placeholders", ...) is not None:
        steps.append(Blank(read_array(document, "placeholders", len(features), gaps=True)))
    if document.get("log_offsets", ...) is not None:
        steps.append(log := Log(read_array(document, "log_offsets", len(features), gaps=True)))
        require(not (log.offsets <= 0).any(), "log_offsets")
    if (document.get("means", ...), document.get("scales", ...)) != (None, None):
        steps.append(
            scale := Standardise(*(read_array(document, key, len(features)) for key in ("means", "scales")))
        )
        require((scale.scales >= np.finfo(float).tiny).all(), "scales")
    steps += [UnitLength()] * (document["metric"] == "cosine")
    encoder = Encoder(tuple(features), document["named"], document["decimal"], tuple(steps))
    centers = read_array(document, "centers", None, len(features))
    with np.errstate(over="ignore"):
        require(np.isfinite(encoder.restore(centers)).all(), "centers")
    return encoder, NearestCenter(centers)
