"""From the probability of each count of classes to a choice."""

from whichk.compute.threads import Run
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.answers import Answers
from whichk.rules.auto.classes import explanation
from whichk.rules.auto.classes.evidence import weigh
from whichk.rules.auto.explanation import notes_on_segments
from whichk.rules.auto.opinion import LEAST_SEGMENT, MOST_SEGMENTS
from whichk.rules.auto.verdict import CLEAR, log_odds
from whichk.rules.choice import Choice, Verdict


def read(answers: Answers, run: Run, *, k_min: int = 1, k_max: int | None = None) -> Choice:
    """Count the latent classes in a sample. The answer lies from `k_min` to `k_max`."""
    return decide(LatentClasses(answers, answers.related, run), k_min, k_max)


def decide(classes: LatentClasses, k_min: int, k_max: int | None) -> Choice:
    evidence = weigh(classes)
    probabilities = {k: float(p) for k, p in enumerate(evidence.probabilities, 1)}
    # The likeliest first. Doubt over how many classes is no evidence for none.
    ranked = sorted(probabilities, key=lambda k: -probabilities[k] * (k > 1 or probabilities[1] > 1 / 3))
    likeliest = ranked[0]
    allowed = [k for k in ranked if k > 1 and k_min <= k <= (k_max or k)] or [k_min]
    segments = allowed[0] if likeliest > 1 else _segments(classes, evidence.practical_counts, allowed)
    k = 1 if likeliest == 1 == k_min else segments
    probabilities = {each: probabilities.get(each, 0.0) for each in range(1, max(k, len(ranked)) + 1)}

    verdict: Verdict
    if likeliest == 1:
        verdict, levels = "no_clusters", {k}
        notes = notes_on_segments(probabilities, k, segments) if len(ranked) > 1 else []
        words = explanation.of_no_classes(classes, evidence)
    else:
        verdict = "clear" if k == likeliest and probabilities[k] >= CLEAR else "ambiguous"
        levels = {k} | set(evidence.fair_counts) & set(allowed)
        notes = explanation.doubts(probabilities, k, likeliest) if verdict == "ambiguous" else []
        words = explanation.of_classes(classes, evidence, likeliest)
    shown = {each: p for each, p in probabilities.items() if each <= (k_max or each)}
    scores = log_odds(shown)
    return Choice(
        k, verdict, scores, tuple(notes), words, shown[k], shown, segments, classes, tuple(sorted(levels))
    )


def _segments(classes: LatentClasses, practical: list[int], allowed: list[int]) -> int:
    """A practical count where nature gives none: the best that is small, and has no tiny segment."""
    small = [k for k in practical if k in allowed and k <= MOST_SEGMENTS]
    return next((k for k in small if classes.shares(k)[-1] >= LEAST_SEGMENT), min(allowed))
