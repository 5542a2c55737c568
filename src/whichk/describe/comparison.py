"""The counts side by side."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whichk.describe.findings import Findings
from whichk.geometry.base import cluster_weights, weights_of
from whichk.geometry.stability import COMPARED, stabilities
from whichk.prepare.values import Values

_ROWS = 3000  # a larger table is judged on so many


def compare(findings: Findings, counts: Iterable[int] = COMPARED) -> list[dict[str, Any]]:
    """A record for each of these counts, and for each level."""
    findings = findings.without_edits()
    geometry, top, known = findings.fitted, max(findings.reach, int(findings.sweep.ks[-1])), findings.compared
    wanted = {*(k for k in counts if k <= top), *findings.levels, findings.segments or 1} - {1}
    ks = sorted(filter(geometry.holds, wanted))
    if new := [k for k in ks if k not in known]:
        part = findings.dataset.drawn(_ROWS)
        for k, stability in zip(new, stabilities(findings.sweep, geometry, new), strict=True):
            known[k] = _record(findings, part, k, stability)
    return [dict(known[k]) for k in ks]


def _record(findings: Findings, part: Values, k: int, stability: np.ndarray) -> dict[str, Any]:
    dataset, assigner, outcome = findings.dataset, findings.assigner(k), findings.outcome
    whole = len(part) == dataset.n_rows and not dataset.parts.streamed
    labels = findings.labelled_at(k).sources[0][1] if whole else assigner.assign(part.encoded)
    weights = np.ones(len(part)) if part.weights is None else part.weights
    sizes = findings.fitted.weights(k)
    if whole or (k == findings.segments and not dataset.parts.streamed):  # these are labelled anyway
        sizes = weights_of(findings.labelled_at(k), k, dataset.run)
    elif sizes is None:
        sizes = cluster_weights(labels, weights, k)
    strength = assigner.membership(part.encoded, labels)[0]
    return {
        "k": k,
        "smallest_share": float(sizes.min() / sizes.sum()),
        "least_stability": float(stability.min()),
        "separation": float(np.average(strength, weights=weights * (labels >= 0))),
        "outcome": outcome and outcome.judging.explained(assigner.assign(outcome.judging.rows)),
    }
