"""The default rule's reasons, in numbers that can be checked on the curve and the scatter plot."""

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.auto.contest.outcome import Contest
from whichk.rules.auto.partition import Border
from whichk.rules.auto.weighing import Weighed

OTHER_SHAPES_CURE = (
    "k-means labels will cut across these shapes. To follow them, give choose_k the rows themselves, "
    "with the geometry left at auto."
)


def of_clusters(sweep: Sweep, weighed: Weighed, k: int) -> str:
    top = len(sweep.fits)
    if k == 1:
        return "Only k = 1 was fitted, so there is nothing to compare it with."
    if not weighed.fits:
        points = weighed.clean.n_distinct
        return f"The data holds only {points} distinct rows. With {points} clusters the inertia falls to 0."
    sentences = [f"Going from {k - 1} to {k} clusters cuts the inertia by {_cut(sweep, k)}"]
    sentences[0] += f", and going on to {k + 1} by {_cut(sweep, k + 1)}." if k < top else "."
    if border := weighed.fits[k - 1].narrowest:
        pair = "The two clusters" if k == 2 else "The two least distinct clusters"
        sentences.append(
            f"{pair} lie {border.separation:.1f} standard deviations apart, and {_thinning(border.valley)}."
        )
    if k < top and (after := weighed.fits[k]).surplus > 0.5 and after.narrowest:
        sentences.append(f"One more cluster would cut a group in two{_weakness(after.narrowest, border)}.")
    return " ".join(sentences)


def of_winner(contest: Contest, candidate: int, if_round: str, asked: str) -> str:
    """Why this geometry, and how well apart its clusters are."""
    geometry, k = contest.geometry(candidate), contest.candidates.ks[candidate]
    if geometry is None:
        return f"{if_round} Stretched or connected clusters would do no better."
    variant, kind = (
        contest.candidates.variants[candidate],
        "The clusters are" if asked == "auto" else "As asked, the clusters are",
    )
    if geometry.name == "connected":
        share = np.exp(contest.criterion(f"{variant}_cut", candidate))
        links = "next to none" if share < 0.001 else f"{share:.{1 if share < 0.03 else 0}%}"
        words = (
            f"{kind} connected: each row is linked to its nearest neighbours, "
            f"and {links} of those links cross from one of the {k} clusters to another."
        )
    else:
        pair = "the two" if k == 2 else f"the two closest of the {k}"
        apart = np.exp(contest.criterion("least_separation", candidate))
        words = (
            f"{kind} stretched: some directions set them apart better than others. Allowing for that, "
            f"{pair} lie {apart:.1f} standard deviations apart."
        )
    if (moved := contest.moved_by_k_means(candidate)) and moved >= 0.005:
        words += f" The round clusters of k-means would put {moved:.0%} of the rows elsewhere."
    return words


def of_no_clusters(sweep: Sweep, weighed: Weighed) -> str:
    ks = range(2, min(5, len(sweep.fits)) + 1)
    cuts = ", ".join(f"{_cut(sweep, k)} at k = {k}" for k in ks)
    sentences = [
        f"No k stands out from what one group of this shape would give: the inertia falls by {cuts}."
    ]
    if border := weighed.fits[1].narrowest:
        caveat = ", a dip that one uneven group can also show" if border.valley < 0.7 else ""
        sentences.append(f"Where k-means cuts the data in two, {_thinning(border.valley)}{caveat}.")
    return " ".join(sentences)


def of_other_shapes(sweep: Sweep, k: int) -> str:
    groups = "a group" if k == 1 else f"about {k} groups"
    at = min(max(k, 2), len(sweep.fits))
    share = sweep.inertia[at - 1] / sweep.total_inertia
    sentences = [
        f"The rows form {groups} that k-means cannot cut out, "
        "such as rings, curves, stripes or groups of very unequal size.",
        f"At k = {at}, {share:.0%} of the inertia remains, "
        "and the clusters do not follow the dense regions of the scatter plot.",
    ]
    return " ".join(sentences)


def notes_on_segments(probabilities: dict[int, float], k: int, segments: int) -> list[str]:
    notes = []
    if k > 1:
        notes.append(
            "There are no natural clusters, but the range leaves out 1, "
            f"so k is a practical count of {k} segments."
        )
    elif segments > 1:
        notes.append(f"If you need groups anyway, {segments} segments are a practical choice.")
    rival = int(np.argmax([0, *list(probabilities.values())[1:]])) + 1
    if probabilities[rival] >= 0.1:
        notes.append(
            f"There may yet be weak clusters: k = {rival} has a probability of {probabilities[rival]:.0%}."
        )
    return notes


def _cut(sweep: Sweep, k: int) -> str:
    before = sweep.inertia[k - 2]
    share = 1 - sweep.inertia[k - 1] / before if before > 0 else 0.0
    return f"{share:.{0 if share >= 0.03 or share == 0 else 1 if share >= 0.003 else 2}%}"


def _weakness(false: Border, true: Border | None) -> str:
    """A figure by which the false border is the weaker. With few rows, chance can deepen its valley."""
    if true is None or false.valley > true.valley + 0.1:
        return f": there {_thinning(false.valley)}"
    if false.separation < true.separation - 0.1:
        return f", into parts only {false.separation:.1f} standard deviations apart"
    return ""


def _thinning(valley: float) -> str:
    if valley < 0.01:
        return "the space between them is all but empty"
    if valley > 0.9:
        return "the rows hardly thin out at the border"
    return f"the rows thin out to {valley:.0%} of the peak at the border"
