"""Settles what the preparation of a table left open: its logarithms and its categories."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Log
from whichk.rows.base import ArrayRows, Rows
from whichk.rules.choice import Choice

_MOST_TRIALS = 3
_LIKELY = 0.5
MOST_LEVELS = 8000  # of all categories, for latent classes, whose cost grows with the square of this
TRIAL_ROWS = 4000  # another preparation is tried on a sample


@dataclass(frozen=True)
class Outcome:
    dataset: Dataset
    sweep: Sweep
    choice: Choice


@dataclass(frozen=True)
class Question:
    """What the user asked, apart from the data."""

    answer: Callable[..., tuple[Sweep, Choice]]  # of rows, with any further options of the rule
    sweep: Callable[[Rows, int], Sweep]  # of rows, up to a k
    counts_classes: bool  # the rule is the default one, and is free to choose how to fit
    categories: str
    geometry: str
    k_min: int | None
    k_max: int | None
    run: Run

    def about(self, dataset: Dataset) -> Outcome:
        return Outcome(dataset, *self.answer(dataset.rows))


def settle(dataset: Dataset, question: Question) -> Outcome:
    """`dataset` holds a table's measures, or its categories if it has none."""
    columns = dataset.columns
    if columns is None:
        return question.about(dataset)
    if question.categories == "profile" and not columns.measures:
        raise ValueError(f"{dataset.source} has only categories to cluster. Leave out --categories profile.")
    candidates = [] if question.categories == "profile" else columns.categories
    wanted = bool(candidates) and (question.categories == "use" or columns.chosen is not None)
    everything = [
        name for name in columns.chosen or columns.names if name in {*columns.measures, *candidates}
    ]
    if not question.counts_classes:
        return question.about(dataset.refit(everything) if wanted and columns.measures else dataset)
    measured = _best_logarithms(question.about(dataset), question) if columns.measures else None
    dataset = measured.dataset if measured else dataset
    may_join = candidates and not dataset.treatment.angular and question.geometry in ("auto", "round")
    if may_join and (joined := _with_classes(dataset, measured, everything, wanted, question)):
        return joined
    return measured if measured and not wanted else question.about(dataset.refit(everything))


def doubts(outcome: Outcome, question: Question) -> list[str]:
    """Sentences about columns that were left out on a guess, but would give another clear answer."""
    dataset, columns = outcome.dataset, outcome.dataset.columns
    if (
        columns is None
        or columns.chosen is not None
        or not question.counts_classes
        or dataset.schema.categories
    ):
        return []
    guessed = [
        name for name in columns.numbers.names if columns.roles[name].guessed and name not in columns.excluded
    ]
    guessed = [name for name in guessed if name not in dataset.schema.features and name not in columns.serial]
    found = []
    for name in guessed[:_MOST_TRIALS]:
        trial = replace(dataset, columns=columns.as_measure(name)).refit(
            [*dataset.schema.features, name], rows=TRIAL_ROWS
        )
        choice = question.answer(trial.rows, geometry="round")[1]
        if choice.verdict == "clear" and choice.k != outcome.choice.k:
            found.append(
                f"{name} was left out as a likely {columns.roles[name].name}. If it is a measure, "
                f"the answer is k = {choice.k}: name it in --columns with the other features."
            )
    return found


def _best_logarithms(logged: Outcome, question: Question) -> Outcome:
    """A logarithm that was a guess is dropped where the clusters are clearer without it."""
    dataset = logged.dataset
    if dataset.treatment.log is not None or not dataset.encoder.step(Log) or logged.choice.verdict == "clear":
        return logged
    trial = question.answer(dataset.refit(rows=TRIAL_ROWS, log=False).rows, geometry="round")[1]
    if not _clearer(trial, logged.choice):
        return logged
    plain = question.about(dataset.refit(log=False))
    return plain if _clearer(plain.choice, logged.choice) else logged


def _clearer(plain: Choice, logged: Choice) -> bool:
    if plain.verdict != "ambiguous" or logged.verdict != "ambiguous":
        return plain.verdict == "clear"
    return (plain.confidence or 0) > max(_LIKELY, logged.confidence or 0)


def _with_classes(
    dataset: Dataset, measured: Outcome | None, everything: list[str], wanted: bool, question: Question
) -> Outcome | None:
    """The latent classes, or None where the measures' own answer stands."""
    columns, run = dataset.columns, question.run
    assert columns is not None
    if measured and not wanted and len(columns.categories) < 2:
        return None
    if sum(len(columns.levels(name)) for name in columns.categories) > MOST_LEVELS:
        return None
    from whichk.rules.auto import classes

    schema, parts = columns.sampled(classes.SAMPLE_ROWS, run).select(everything)
    steps = dataset.encoder.steps if measured else ()
    encoder, [part] = Encoder(tuple(everything), steps=steps, categories=schema.categories), parts.sources
    rows = np.arange(len(part)) if part.weights is None else np.flatnonzero(part.weights)
    if len(part) == dataset.n_rows:
        rows = np.setdiff1d(rows, dataset.row_filter.strays)
    part = part.take(rows)
    sizes = np.array([len(each.texts) for each in encoder.categories])
    codes = encoder.level_codes(part.features).astype(np.intp)
    answers = classes.Answers(codes, sizes, encoder.transform(part.features), part.weights)
    names, rival = [each.name for each in encoder.categories], measured.choice if measured else None
    joined = classes.join(
        answers, names, rival, run, use=wanted, k_min=question.k_min or 1, k_max=question.k_max
    )
    if joined is None:
        return None
    features = [
        name for name in everything if name in joined.categories or (joined.measures and name not in names)
    ]
    if features != dataset.schema.features:
        dataset = dataset.refit(features, **({} if joined.measures else {"log": None}))
    top = max(question.k_max or min(20, max(len(part) // 3, 2)), joined.choice.segments or 1)
    if question.geometry == "round":
        return Outcome(dataset, question.sweep(dataset.rows, top), replace(joined.choice, geometry=None))
    return Outcome(dataset, _curve(dataset, question, top), joined.choice)


def _curve(dataset: Dataset, question: Question, top: int) -> Sweep:
    """Beside latent classes, k-means only gives the curve and the other rules' votes, so a sample serves."""
    even, n_rows = dataset.even, sum(dataset.fitted.sizes)
    if len(even.X) == n_rows:
        return question.sweep(dataset.rows, top)
    fits = question.sweep(ArrayRows(even.X, even.weights), top)
    return replace(
        fits, notes=(*fits.notes, f"The curve and the votes come from a sample of {len(even.X):,} rows.")
    )
