"""What the network of partitions and the calibration are taught: which to pick, and how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import whichk
from training import false_gaps, lifelike, recipes
from training import families as of
from training.cases import without_strays
from training.learn import descend, untrained
from whichk.select.context import Context, ranges
from whichk.select.counts import score_counts, widened
from whichk.select.criteria.agreement import adjusted_rand
from whichk.select.inputs import partition_inputs
from whichk.select.measures import can_compete, is_plainly_round
from whichk.select.network import Inputs, Network, Networks, sigmoid
from whichk.select.propose import propose
from whichk.select.score import NONE, PROMISE, SHARPNESS, Ranking

_RANKINGS, _CALIBRATIONS = 5, 3  # networks of each kind, whose mean is steadier than any one
_STREAM = 100  # the first number of each seed, which keeps these sets apart from those of the other networks
_FOUND = {"shallow_valleys": 0.5}  # whose rows overlap, so that no partition agrees with them well
_NO_VALLEY = 0.5  # two normal classes that no partition follows better than this have one mode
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


def _crowd(random: Generator) -> of.Labelled:
    """More clusters than any partition has, which must not be taken for few or none."""
    return of.mixture(random, replace(recipes.COMMON, k={(45, 160): 1}, closest={(4, 14): 1}))


# How many sets each family gives.
FAMILIES = {
    lifelike.measurements: 3000,
    lifelike.topics: 1300,
    lifelike.short_texts: 500,
    lifelike.manifolds: 450,
    lifelike.cell_types: 500,
    lifelike.cigars: 300,
    lifelike.floor_plan: 400,
    lifelike.noisy_figure: 200,
    of.flawed_figure: 900,
    _mixture: 2200,
    of.discrete_mixture: 100,
    of.embeddings: 100,
    of.documents: 30,
    lifelike.one_population: 600,
    of.single: 700,
    of.patch: 300,
    of.survey_table: 80,
    of.continuum: 100,
    of.plateau: 100,
    lifelike.bodies: 450,
    lifelike.fan: 200,
    false_gaps.products: 400,
    false_gaps.heaps: 400,
    false_gaps.random_walks: 200,
    false_gaps.groups_with_heaps: 600,
    false_gaps.even_columns: 2000,
    false_gaps.far_specks: 500,
    false_gaps.shallow_valleys: 160,
    _crowd: 60,
    lifelike.blended: 3000,
    lifelike.traits: 300,
}


@dataclass(frozen=True)
class Trial:
    """One simulation's partitions."""

    family: str
    k: int  # the true count, or the nearest that a partition has
    ks: np.ndarray
    agreement: np.ndarray
    inputs: Inputs
    scores: np.ndarray  # each partition's adjusted Rand index with the true groups


def make_trial(seed: tuple[int, int], networks: Networks) -> Trial | None:
    """None for a set whose geometries would not compete. One plainly round set in five is kept."""
    family, number, random = list(FAMILIES)[seed[0]], seed[1], np.random.default_rng((_STREAM, *seed))
    X, labels = family(random)
    if not X.shape[1] or (len(labels) > 6000 and family not in (false_gaps.shallow_valleys, _crowd)):
        return None
    X, labels = without_strays(X, labels)
    tops = ranges(*X.shape)[:2]
    context = Context(whichk.sweep(X, tops[0], random_state=number, n_jobs=1))
    if context.is_a_few_points or not can_compete(context):
        return None
    counts = widened(context, score_counts(context, networks), tops, networks)
    if is_plainly_round(context, counts) and number % 5:
        return None
    partitions = propose(context)
    ks, (names, rows) = partitions.ks, partition_inputs(context, counts, partitions)
    truth = labels[context.placed.drawn.index[context.placed.source]]
    scores = adjusted_rand(partitions.labels[:, truth >= 0], truth[None, truth >= 0])[:, 0]
    k = int(ks[np.abs(ks - labels.max() - 1).argmin()]) if labels.max() else 1
    inputs = Inputs(names, rows.astype(np.float32))
    return Trial(family.__name__.strip("_"), k, ks, partitions.agreement.astype(np.float16), inputs, scores)


def teach_partitions(trials: list[Trial]) -> dict[str, list[Network]]:
    random = np.random.default_rng(0)
    networks = [_teach_ranking(trials, each) for each in random.spawn(_RANKINGS)]
    rankings = [Ranking.of(t.ks, t.agreement, t.inputs, networks, np.ones(len(t.ks), bool)) for t in trials]
    calibrations = [_teach_calibration(trials, rankings, each) for each in random.spawn(_CALIBRATIONS)]
    return {"partitions": networks, "calibration": calibrations}


def _wanted(trial: Trial) -> np.ndarray:
    """The odds that a partition should get. The count matters most where the groups are plain mixtures."""
    miscounted = 0.1 if trial.family == "mixture" else 0.4
    odds = np.exp(trial.scores / 0.07) * np.where(trial.ks == trial.k, 1, miscounted)
    return odds / odds.sum()


def _teach_ranking(trials: list[Trial], random: Generator) -> Network:
    """One softmax for each trial, over its partitions."""
    trials = [each for each in trials if each.k > 1 and each.scores.max() > 0.3]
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


def _teach_calibration(trials: list[Trial], rankings: list[Ranking], random: Generator) -> Network:
    """By the log loss of the true count, and of the best partition's agreement with the true groups.

    Groups that no partition finds teach nothing of the count, but blended ones with one mode count as none.
    """
    ks, best = np.array([each.k for each in trials]), np.array([each.scores.max() for each in trials])
    found = (ks > 1) & (best > [_FOUND.get(each.family, 0.75) for each in trials])
    single = (ks == 1) | ((best < _NO_VALLEY) & [each.family == "blended" for each in trials])
    weights = found + 2.0 * single  # to see clusters where there are none is the worse mistake
    promised = (ks > 1) * np.clip(
        [t.scores[r.merit.argmax()] for t, r in zip(trials, rankings, strict=True)], 0, 1
    )
    merits = np.full((len(trials), max(each.ks.max() for each in trials)), -10.0)
    for ranking, merit in zip(rankings, merits, strict=True):
        merit[: ranking.ks.max()] = ranking.merit_by_k.clip(-10)
    rows = np.concatenate([each.calibration_inputs.rows for each in rankings])
    network = untrained(rankings[0].calibration_inputs.names, rows, [48, 3], random)
    network.layers[-1][-1, SHARPNESS] = 2
    scaled = network.scaled(rows)

    def gradient(drawn: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        slopes = np.zeros(outputs.shape)
        slopes[:, NONE] = weights[drawn] * (sigmoid(outputs[:, NONE]) - single[drawn])
        slopes[:, PROMISE] = sigmoid(outputs[:, PROMISE]) - promised[drawn]
        scores = np.exp(outputs[:, [SHARPNESS]]) * merits[drawn]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        expected = (odds * scores).sum(axis=1) / odds.sum(axis=1)
        slopes[:, SHARPNESS] = found[drawn] * (expected - scores[np.arange(len(drawn)), ks[drawn] - 1])
        return slopes

    def batches() -> Iterator[Any]:
        while True:
            drawn = random.integers(len(rows), size=128)
            noise = 0.15 * random.standard_normal((len(drawn), rows.shape[1]), np.float32)
            yield scaled[drawn] + noise, partial(gradient, drawn)

    return descend(network, batches(), steps=80 * len(rows) // 128 + 1, rate=5e-3, decay=0.2)
