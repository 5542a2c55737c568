"""The JSON file of a saved model."""

import json
from collections.abc import Sequence
from functools import reduce
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from whichk.describe.drift import Baseline
from whichk.geometry.base import Assigner
from whichk.geometry.edited import EditedAssigner
from whichk.geometry.table import ASSIGNERS
from whichk.io.output import PathLike, atomically, expanded
from whichk.prepare.encoding.encoder import Encoder
from whichk.stored import plain, read_array, read_indices, read_texts, require
from whichk.version import __version__

FORMAT, VERSION = "whichk-model", 3
_MAX_BYTES = 1_000_000_000
_MOST_EDITS = 200


def write_model(
    encoder: Encoder, assigner: Assigner, baseline: Baseline | None, names: Sequence[str], path: PathLike
) -> None:
    if not assigner.kind:
        raise ValueError(
            "This estimator's labels are not simply the nearest centre, so centres cannot stand for it. "
            "Save the estimator with its own library."
        )
    document = {"format": FORMAT, "version": VERSION, "written_by": f"whichk {__version__}"}
    document |= (
        encoder.to_dict()
        | {"assigner": assigner.kind}
        | assigner.to_dict()
        | {"names": names, "baseline": baseline and vars(baseline)}
    )
    lines = ",\n".join(f' "{key}": {json.dumps(plain(value))}' for key, value in document.items())
    with atomically(path) as draft:
        draft.write_text(f"{{\n{lines}\n}}\n", encoding="ascii")


def read_model(path: PathLike) -> tuple[Encoder, Assigner, Baseline | None, tuple[str, ...]]:
    document = _read_document(expanded(path))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a whichk model. Make one with --save or result.save.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} is a version {version} model, and this whichk reads up to version {VERSION}. Upgrade it."
        )
    try:
        for old, migrated in _MIGRATIONS.items():
            document = migrated(document) if document.get("version") == old else document
        return _model(document)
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


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """The same model as version 2 holds it. Version 1 had a fixed key for each step."""
    require(document.get("metric") in ("euclidean", "cosine"), "metric")
    for key in ("placeholders", "log_offsets", "means", "scales"):
        require(key in document, key)
    steps = [
        {"step": "blank", "codes": [document["placeholders"]]},
        {"step": "log", "offsets": document["log_offsets"]},
        {"step": "standardise", "means": document["means"], "scales": document["scales"]},
        {"step": "unit_length"},
    ]
    used = [document["placeholders"] is not None, document["log_offsets"] is not None]
    used += [(document["means"], document["scales"]) != (None, None), document["metric"] == "cosine"]
    return document | {
        "version": 2,
        "steps": list(compress(steps, used)),
        "assigner": "nearest_center",
        "categories": [],
        "words": {},
    }


def _from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """The same model as version 3 holds it. Version 2 had one column for each category, and single codes."""
    for key in ("steps", "categories"):
        require(isinstance(document.get(key), list) and all(isinstance(x, dict) for x in document[key]), key)
    steps = [
        step | {"lows": step.get("codes"), "highs": step.get("codes")}
        if step.get("step") == "blank"
        else step
        for step in document["steps"]
    ]
    questions = [
        {
            "form": "column",
            "columns": [each.get("name")],
            "categories": [
                each | {"weight": 1, "missing": [[code, code] for code in each.get("missing", 0)]}
            ],
            "skips": False,
        }
        for each in document["categories"]
    ]
    events = document.get("events") and _events_from_version_2(document["events"])
    edits = [document["merged"]] if "merged" in document else []
    return document | {"version": 3, "steps": steps, "questions": questions, "events": events, "edits": edits}


def _events_from_version_2(events: Any) -> dict[str, Any]:
    """It counted lines, over the whole log and back from its last date."""
    require(isinstance(events, dict), "events")
    amounts = [
        {
            "columns": [name],
            "missing": [[[x, x] for x in codes]],
            "total": f"{name}_sum",
            "mean": f"{name}_mean",
        }
        for name, codes in zip(read_texts(events, "amounts"), events.get("codes", 0), strict=True)
    ]
    return events | dict.fromkeys(["order", "day", "span", "panel"]) | {"amounts": amounts, "levels": []}


_MIGRATIONS = {1: _from_version_1, 2: _from_version_2}


def _assigner(document: Any, width: int) -> Assigner:
    require(isinstance(document, dict) and document.get("assigner") in list(ASSIGNERS), "assigner")
    return ASSIGNERS[document["assigner"]].from_dict(document, width)


def _edited(parts: Assigner, edit: Any) -> Assigner:
    require(isinstance(edit, dict), "edits")
    (count, width), cut, pieces = parts.centers.shape, edit.get("cut"), None
    if cut is not None:
        require(type(cut) is int and 0 <= cut < count, "cut")
        pieces = _assigner(edit.get("pieces"), width)
        count += len(pieces.centers)
    centers = read_array(edit, "centers", None, width)
    return EditedAssigner(centers, parts, read_indices(edit, "owners", count, len(centers)), cut, pieces)


def _model(document: dict[str, Any]) -> tuple[Encoder, Assigner, Baseline | None, tuple[str, ...]]:
    require(document.get("version") == VERSION, "version")
    encoder = Encoder.from_dict(document)
    edits = document.get("edits", [])
    require(isinstance(edits, list) and len(edits) <= _MOST_EDITS, "edits")
    assigner = reduce(_edited, edits, _assigner(document, encoder.width))
    with np.errstate(over="ignore"):
        require(np.isfinite(encoder.restore_measures(assigner.centers)).all(), "centers")
    stored, k = document.get("baseline"), len(assigner.centers)
    names = read_texts({"names": []} | document, "names")
    require(len(names) in (0, k), "names")
    return encoder, assigner, None if stored is None else Baseline.from_dict(stored, encoder.width, k), names
