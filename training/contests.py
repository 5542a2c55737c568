"""What the networks of the contest are taught: which candidate to pick, and how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import whichk
from training import families as of
from training import lifelike, recipes
from training.learn import descend, untrained
from whichk.prepare.strays import find_strays
from whichk.rules.auto.contest.candidates import Candidates, adjusted_rand
from whichk.rules.auto.contest.criteria import candidate_inputs
from whichk.rules.auto.contest.entry import contested_range, is_plainly_round, variants_of
from whichk.rules.auto.contest.ranking import NONE, RIGHT, WRONG, Ranking
from whichk.rules.auto.network import Inputs, Network
from whichk.rules.auto.ranges import SECOND_K_MAX, k_maxes
from whichk.rules.auto.weighing import weigh

_NETWORKS = 3  # of each kind; their mean is steadier than any one
_STREAM = 100  # the first number of each seed, which keeps these sets apart from those of the other networks
_RECIPES = (recipes.COMMON,) * 3 + (
    recipes.RAGGED,
    recipes.UNEQUAL,
    recipes.CLUTTERED,
    recipes.SPECIES,
    recipes.TOUCHING,
    recipes.STREWN,
    recipes.SIBLINGS,
)


def _mixture(random: Generator) -> of.Labelled:
    return of.mixture(random, _RECIPES[random.integers(len(_RECIPES))])


# How many sets each family gives.
FAMILIES = {
    lifelike.measurements: 3000,
    lifelike.topics: 700,
    lifelike.short_texts: 250,
    lifelike.manifolds: 250,
    lifelike.cell_types: 300,
    lifelike.cigars: 300,
    lifelike.floor_plan: 400,
    lifelike.noisy_figure: 200,
    of.flawed_figure: 900,
    _mixture: 2200,
    of.discrete_mixture: 100,
    of.embeddings: 100,
    of.documents: 30,
    lifelike.one_population: 300,
    of.single: 700,
    of.patch: 300,
    of.survey_table: 80,
    of.continuum: 100,
    of.plateau: 100,
    lifelike.bodies: 450,
    lifelike.fan: 200,
}
SEEDS = [(place, number) for place, sets in enumerate(FAMILIES.values()) for number in range(sets)]


@dataclass(frozen=True)
class Trial:
    """One simulation's candidates."""

    family: str
    k: int
    candidates: Candidates
    inputs: Inputs
    scores: np.ndarray  # each candidate's adjusted Rand index with the true groups


def make_trial(seed: tuple[int, int]) -> Trial | None:
    """None for a set that would not reach a contest. A fifth of the plainly round ones are kept even so."""
    family, number, random = list(FAMILIES)[seed[0]], seed[1], np.random.default_rng((_STREAM, *seed))
    X, labels = family(random)
    if not 30 <= len(labels) <= 6000 or labels.max() >= SECOND_K_MAX + 5:
        return None
    if isinstance(X, np.ndarray):
        strays = find_strays(X)
        X, labels = np.delete(X, strays, axis=0), np.delete(labels, strays)
    sweep = contested_range(whichk.sweep(X, k_maxes(*X.shape)[0], random_state=number, n_jobs=1))
    weighed = weigh(sweep)
    if not weighed.fits or (is_plainly_round(sweep, weighed) and number % 5):
        return None
    return trial_of(sweep, labels[None], family.__name__.strip("_"))


def trial_of(sweep: whichk.Sweep, references: np.ndarray, family: str) -> Trial | None:
    variants = variants_of(sweep)
    if variants is None or len(variants.sample) < 20:
        return None
    candidates = Candidates.of(sweep, variants)
    inputs = candidate_inputs(candidates, variants, weigh(sweep))
    truths = references[:, variants.sample.drawn.index[variants.sample.source]]
    scores = [
        [adjusted_rand(np.array([y, each])[:, y >= 0])[0, 1] for each in candidates.labels] for y in truths
    ]
    slim = replace(candidates, labels=None, agreement=candidates.agreement.astype(np.float16))
    inputs = Inputs(inputs.names, inputs.rows.astype(np.float32))
    return Trial(family, int(references[0].max()) + 1, slim, inputs, np.max(scores, axis=0))


def teach_contest(trials: list[Trial]) -> dict[str, list[Network]]:
    random = np.random.default_rng(0)
    choosing = [_teach_choosing(trials, each) for each in random.spawn(_NETWORKS)]
    return {"choosing": choosing, "judging": _teach_judging(trials, choosing, random)}


def _wanted(trial: Trial) -> np.ndarray:
    """The odds that a candidate should get. The count matters most where the groups are plain mixtures."""
    miscounted = 0.1 if trial.family == "mixture" else 0.4
    odds = np.exp(trial.scores / 0.07) * np.where(trial.candidates.ks == trial.k, 1, miscounted)
    return odds / odds.sum()


def _teach_choosing(trials: list[Trial], random: Generator) -> Network:
    """One softmax for each trial, over its candidates."""
    trials = [each for each in trials if each.k > 1 and each.scores.max() > 0.4]
    rows = [each.inputs.rows for each in trials]
    network = untrained(trials[0].inputs.names, np.concatenate(rows[::3]), [48, 16, 1], random)
    scaled, wanted = list(map(network.scaled, rows)), list(map(_wanted, trials))
    # Noise on the inputs keeps any one criterion from deciding alone.
    noise = 0.2 * random.standard_normal((30_000, rows[0].shape[1]), np.float32)

    def gradient(drawn: np.ndarray, scores: np.ndarray) -> np.ndarray:
        lengths = np.array([len(wanted[each]) for each in drawn])
        starts = np.cumsum(lengths) - lengths
        odds = np.exp(scores[:, 0] - np.maximum.reduceat(scores[:, 0], starts).repeat(lengths))
        odds /= np.add.reduceat(odds, starts).repeat(lengths)
        return (odds - np.concatenate([wanted[each] for each in drawn]))[:, None]

    def batches() -> Iterator[Any]:
        while True:
            drawn = random.integers(len(trials), size=16)
            inputs = np.concatenate([scaled[each] for each in drawn])
            inputs += noise[random.integers(len(noise) - len(inputs)) :][: len(inputs)]
            yield inputs, partial(gradient, drawn)

    return descend(network, batches(), steps=20 * len(trials) // 16, rate=5e-3, decay=0.1)


def _teach_judging(trials: list[Trial], choosing: list[Network], random: Generator) -> list[Network]:
    """Is there one group, or is the winner right, or wrong? Groups that no candidate finds teach nothing."""
    asked, answers = [], []
    # To see clusters where there are none is the worse mistake, so each single group counts twice.
    for trial in trials + [each for each in trials if each.k == 1]:
        if trial.k == 1 or trial.scores.max() > 0.75:
            ranking = Ranking.of(trial.candidates, trial.inputs, choosing, np.ones(len(trial.scores), bool))
            right = ranking.ks[ranking.winner] == trial.k and trial.scores[ranking.winner] > 0.6
            asked.append(ranking.winner_inputs(trial.inputs))
            answers.append(NONE if trial.k == 1 else RIGHT if right else WRONG)
    rows, wanted = np.concatenate([each.rows for each in asked]), np.eye(3)[answers]

    def gradient(drawn: np.ndarray, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True) - wanted[drawn]

    def taught(random: Generator) -> Network:
        network = untrained(asked[0].names, rows, [24, 3], random)
        scaled = network.scaled(rows)

        def batches() -> Iterator[Any]:
            while True:
                drawn = random.integers(len(rows), size=128)
                noise = 0.15 * random.standard_normal((len(drawn), rows.shape[1]), np.float32)
                yield scaled[drawn] + noise, partial(gradient, drawn)

        return descend(network, batches(), steps=60 * len(rows) // 128 + 1, rate=5e-3, decay=0.2)

    return list(map(taught, random.spawn(_NETWORKS)))
