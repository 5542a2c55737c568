"""Settles what a table's plan leaves open: its columns and its logarithms."""

import shlex
from dataclasses import dataclass, replace

from whichk.select.criteria.columns import has_a_valley
from whichk.select.evidence import CLEAR, Evidence
from whichk.select.groupings import find_columns
from whichk.select.trials import Preparation, Trials
from whichk.words import listing

_LIKELY = 0.5
_MOST_DOUBTS = 3
NO_CATEGORIES = (
    "Latent classes need a table with categories, under the usual metric. Leave out the geometry, "
    "or give columns the role category in a plan."
)


@dataclass(frozen=True)
class Settled:
    """Names are in the order of the table."""

    preparation: Preparation
    used: list[str]
    idle: list[str]  # left out, and no rival's. Beside clustered measures, a category needs no excuse
    rivals: list[tuple[int, list[str]]]  # the count and the columns of each unrelated grouping
    guesses: list[str]  # sentences about columns that the plan left out on a guess

    @property
    def reasons(self) -> dict[str, str]:
        rivalling = (name for _, names in self.rivals for name in names)
        return dict.fromkeys(self.idle, "adds nothing to the groups") | dict.fromkeys(
            rivalling, "another grouping"
        )

    def remarks(self, has_clusters: bool) -> tuple[str, ...]:
        """Which columns were chosen, and why."""
        if not self.idle or len(self.used) == 1:
            return ()
        why = "hold the clusters" if has_clusters else "come nearest to forming groups"
        return (f"Clustered the {len(self.used)} columns that {why}: {listing(self.used)}.",)

    @property
    def doubts(self) -> tuple[str, ...]:
        """What another choice of columns would give."""
        doubts = [
            f"The rows also form {k} unrelated groups by {listing(names)}. "
            "To get those instead, name their columns in --columns."
            for k, names in self.rivals
        ]
        if self.idle and len(self.used) == 1:
            [name] = self.used
            doubts.append(
                f"{name} alone decides these clusters. To leave it out, add --ignore {shlex.quote(name)}."
            )
        return (*doubts, *self.guesses)


def settle(trials: Trials) -> Settled:
    choices, required = trials.choices, trials.choices.required
    measures, categories = trials.all.measures, trials.all.categories
    if trials.request.geometry == "classes" and not trials.counts_classes:
        raise ValueError(NO_CATEGORIES)
    found, rivals = trials.all, list[Preparation]()
    if trials.request.geometry == "classes":
        found = Preparation(categories=categories)
    elif not required >= found.features and trials.has_a_sample:
        found, rivals = find_columns(trials)
    elif measures:
        found = Preparation(measures)
    chosen = _with_better_logarithms(trials, found | Preparation(required & measures, required & categories))

    def in_order(names: frozenset[str]) -> list[str]:
        return [name for name in (*choices.measures, *choices.categories) if name in names]

    rivals = [each for each in rivals if each.features.isdisjoint(chosen.features)]
    offered = measures | categories if chosen.categories else measures
    return Settled(
        chosen,
        in_order(chosen.features),
        in_order(offered.difference(chosen.features, *(each.features for each in rivals))),
        [(trials.of(each).k, in_order(each.features)) for each in rivals],
        _left_out_on_a_guess(trials, chosen),
    )


def _with_better_logarithms(trials: Trials, logged: Preparation) -> Preparation:
    """A logarithm that was a guess is dropped where the clusters are clearer without it.

    k-means, which is quick, must see clusters without it before the two are compared in every geometry.
    """
    if logged.categories or logged.measures.isdisjoint(trials.choices.logs) or not trials.has_a_sample:
        return logged
    plain = replace(logged, log=False)
    if _confidence(trials.of(plain, "round")) <= _LIKELY:
        return logged
    if (without := _confidence(trials.of(plain))) <= _LIKELY:
        return logged
    with_it = _confidence(trials.of(logged))
    return plain if with_it < CLEAR and without > (with_it or CLEAR) else logged


def _confidence(evidence: Evidence) -> float:
    """In a count above 1."""
    return evidence.probability(evidence.k) if evidence.k > 1 and not evidence.other_shapes else 0.0


def _left_out_on_a_guess(trials: Trials, chosen: Preparation) -> list[str]:
    """Sentences about columns that might be measures, and would then give another clear answer."""
    doubts = []
    for name in () if chosen.categories else trials.choices.doubtful[:_MOST_DOUBTS]:
        if trials.has_a_sample and has_a_valley(*trials.column(name)):
            evidence = trials.of(replace(chosen, measures=chosen.measures | {name}), "round")
            if _confidence(evidence) >= CLEAR and evidence.k != trials.of(chosen, "round").k:
                doubts.append(
                    f"{name} was left out as a likely {trials.dataset.left_out[name]}. If it is a measure, "
                    f"the answer may be k = {evidence.k}: name it in --columns with the other features."
                )
    return doubts
