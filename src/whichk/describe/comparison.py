"""The counts side by side."""

from typing import Any

import numpy as np

from whichk.describe.findings import Findings
from whichk.geometry.base import cluster_weights
from whichk.geometry.stability import COMPARED, stabilities

_ROWS, _CELLS, _FEWEST_ROWS = 20_000, 400_000, 3000


def compare(findings: Findings) -> list[dict[str, Any]]:
    dataset, geometry, outcome = findings.dataset, findings.unedited, findings.outcome
    top = max(findings.reach, int(findings.sweep.ks[-1]))
    wanted = {*(k for k in COMPARED if k <= top), *findings.levels, findings.segments or 1} - {1}
    ks = sorted(filter(geometry.holds, wanted))
    part = dataset.drawn(int(np.clip(_CELLS // dataset.encoder.width, _FEWEST_ROWS, _ROWS)))
    weights, records = np.ones(len(part)) if part.weights is None else part.weights, []
    for k, stability in zip(ks, stabilities(findings.sweep, geometry, ks), strict=True):
        assigner, whole = geometry.at(k), len(part) == dataset.n_rows and not dataset.parts.streamed
        labels = assigner.label(dataset).sources[0][1] if whole else assigner.assign(part.encoded)
        sizes = None if whole else geometry.weights(k)
        sizes = cluster_weights(labels, weights, k) if sizes is None else sizes
        strength = assigner.membership(part.encoded, labels)[0]
        records.append(
            {
                "k": k,
                "smallest_share": float(sizes.min() / sizes.sum()),
                "least_stability": float(stability.min()),
                "separation": float(np.average(strength, weights=weights * (labels >= 0))),
                "outcome": outcome and outcome.judging.explained(assigner.assign(outcome.judging.rows)),
            }
        )
    return records
