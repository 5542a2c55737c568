"""What the networks of borders and of counts are taught."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from training.cases import Case
from training.learn import descend, untrained
from whichk.select.counts import BEYOND, BLOBS, SHAPES
from whichk.select.criteria.links import Links, border_inputs, count_inputs
from whichk.select.network import Network

_BORDERS_PER_CASE = 120
_QUESTIONS_PER_STEP = 48
_EPOCHS = 20


def teach_borders(cases: list[Case], random: Generator) -> Network:
    """Does this border cut through one true group? Borders of fits near the true k are drawn most often."""
    inputs, answers = [], []
    for case in cases:
        ks = case.criteria.border_ks.astype(int)
        keys = random.exponential(size=len(ks)) * ks * (1 + np.abs(ks - case.k))
        drawn = np.argsort(keys)[: min(_BORDERS_PER_CASE, 25 + 6 * case.k)]
        names, rows = border_inputs(case.criteria)
        inputs.append(rows[drawn].astype(np.float16))
        answers.append(case.is_false[drawn])
    rows, same = np.concatenate(inputs), np.concatenate(answers)[:, None]
    network = untrained(names, rows, [96, 48, 1], random)
    rows = network.scaled(rows)

    def batches() -> Iterator:
        while True:
            drawn = random.integers(len(rows), size=512)
            yield rows[drawn], lambda odds, drawn=drawn: 1 / (1 + np.exp(-odds.clip(-30, 30))) - same[drawn]

    return descend(network, batches(), steps=30 * len(rows) // 512, rate=6e-3, decay=0.005)


@dataclass(frozen=True)
class Question:
    """A case, cut at some k_max. The right answer is one output of one row."""

    names: tuple[str, ...]
    inputs: np.ndarray
    row: int
    output: int


def questions(case: Case, borders: Network, random: Generator) -> list[Question]:
    """The case at each range that the rule would try, and at one that a user might set."""
    links = Links.of(case.criteria, borders)
    chosen = int(random.integers(2, min(case.tops[-1], 2 * case.k + 8) + 1))
    asked = []
    for top in [*case.tops, chosen]:
        names, inputs = count_inputs(case.criteria, links, top)
        output = BEYOND if case.k > top else SHAPES if case.other_shapes else BLOBS
        asked.append(Question(names, inputs.astype(np.float16), min(case.k, top) - 1, output))
    return asked


def teach_counts(asked: list[Question], random: Generator) -> Network:
    """One softmax for each question, over every k as blobs, every k as other shapes, and "beyond k_max"."""
    network = untrained(
        asked[0].names, np.concatenate([each.inputs for each in asked[::3]]), [112, 48, 3], random
    )
    scaled = [network.scaled(each.inputs) for each in asked]
    lengths = np.array([len(each) for each in scaled])
    answers = np.array([(each.row, each.output) for each in asked])
    # Noise on the inputs keeps any one measurement from deciding alone.
    noise = 0.15 * random.standard_normal((20_000, scaled[0].shape[1]), np.float32)

    def batches() -> Iterator:
        while True:
            drawn = random.integers(len(asked), size=_QUESTIONS_PER_STEP)
            inputs = np.concatenate([scaled[each] for each in drawn])
            inputs += noise[random.integers(len(noise) - len(inputs)) :][: len(inputs)]
            yield inputs, partial(_softmax_gradient, lengths[drawn], answers[drawn])

    return descend(
        network, batches(), steps=_EPOCHS * len(asked) // _QUESTIONS_PER_STEP, rate=4e-3, decay=0.2
    )


def _softmax_gradient(lengths: np.ndarray, answers: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of the log loss of several questions, whose rows lie end to end."""
    ends = np.cumsum(lengths)
    starts, possible = ends - lengths, np.ones(scores.shape, bool)
    possible[:, BEYOND] = False
    possible[ends - 1, BEYOND] = True
    scores = np.where(possible, scores, -np.inf)
    odds = np.exp(scores - np.maximum.reduceat(scores.max(axis=1), starts).repeat(lengths)[:, None])
    odds /= np.add.reduceat(odds.sum(axis=1), starts).repeat(lengths)[:, None]
    odds[starts + answers[:, 0], answers[:, 1]] -= 1
    return odds
