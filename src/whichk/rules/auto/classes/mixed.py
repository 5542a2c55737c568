"""Whether a table with both is clustered by its categories or by its measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.answers import Answers
from whichk.rules.auto.classes.verdict import decide, read
from whichk.rules.choice import Choice


@dataclass(frozen=True)
class Joined:
    """A choice, and the columns that its assigners expect."""

    choice: Choice
    categories: tuple[str, ...]
    measures: bool  # whether all of them stay in, or none


@one_blas_thread()
def join(
    answers: Answers,
    names: Sequence[str],
    measured: Choice | None,
    run: Run,
    *,
    use: bool = False,
    k_min: int = 1,
    k_max: int | None = None,
) -> Joined | None:
    """The latent classes, or None where the measures' own choice stands.

    Categories join where they agree on classes, if they outnumber the measures or those hold no clusters.
    With `use`, every column is kept, and the measures' choice stands only if they alone hold clusters.
    """
    clustered = measured is not None and measured.verdict != "no_clusters"
    if measured is None or use:
        choice = read(answers, run, k_min=k_min, k_max=k_max)
        lost = clustered and choice.verdict == "no_clusters"
        return None if lost else Joined(choice, tuple(names), answers.n_measures > 0)

    n_measures = answers.n_measures
    fewest = max(3, n_measures + 1) if clustered else 2
    if len(names) < fewest:
        return None
    if n_measures > len(names):  # they would swamp the categories, and their cloud be cut into classes
        answers = answers.keep(np.ones(len(names), bool), measures=False)
    measures, categories = np.split(answers.related, [answers.n_measures])
    if categories.sum() < fewest:
        return None
    stay = bool(measures.any())
    related = np.concatenate([measures if stay else measures[:0], categories[categories]])
    choice = decide(LatentClasses(answers.keep(categories, stay), related, run), k_min, k_max)
    # Where neither has clusters, the segments come from whichever has more columns.
    if choice.verdict == "no_clusters" and (clustered or categories.sum() <= n_measures):
        return None
    return Joined(choice, tuple(compress(names, categories)), stay)
