"""A few words on what sets each cluster apart."""

import numpy as np

_NOTABLE = 0.4  # standard deviations from the overall mean
_TRAITS = 3


def phrases(
    measures: list[str],
    deviations: np.ndarray,
    levels: list[str],
    level_shares: np.ndarray,
    shares: np.ndarray,
) -> list[str]:
    """From each cluster's deviation in each measure, and its share of each level of the categories."""
    if len(shares) == 1:
        return ["all the rows"]
    overall = shares @ level_shares
    lifts = (level_shares - overall) / np.sqrt(overall * (1 - overall) + 0.02)
    found = []
    for signed in np.hstack([deviations, lifts.clip(0)]):
        # Sorting every word of a vocabulary would take seconds, so only the leading few are ranked.
        sizes, few = np.abs(signed), min(len(signed), _TRAITS)
        leading = np.flatnonzero(sizes >= max(_NOTABLE, np.partition(sizes, -few)[-few]))
        traits = [
            levels[i - len(measures)]
            if i >= len(measures)
            else f"{'high' if signed[i] > 0 else 'low'} {measures[i]}"
            for i in leading[np.argsort(-sizes[leading], kind="stable")[:few]]
        ]
        found.append(", ".join(traits) or "near the average")
    return found
