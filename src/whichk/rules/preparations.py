"""Settles what the preparation of a table left open: its logarithms and its categories."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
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
    choices = dataset.choices
    if choices is None or not question.counts_classes:
        return question.about(dataset)
    wanted = not choices.required.isdisjoint(choices.categories)
    categories = [name for name in choices.categories if name in choices.required or not wanted]
    measured = None
    if choices.measures:
        own = dataset.refit(choices.measures) if wanted else dataset
        measured = _best_logarithms(question.about(own), question)
        dataset = measured.dataset
    logs = [each.column for each in dataset.plan if each.log]
    may_join = categories and not dataset.treatment.angular and question.geometry in ("auto", "round")
    if may_join and (joined := _with_classes(dataset, measured, categories, wanted, question)):
        return joined
    return (
        measured
        if measured and not wanted
        else question.about(dataset.refit([*choices.measures, *categories], log=logs))
    )


def doubts(outcome: Outcome, question: Question) -> list[str]:
    """Sentences about columns that were left out on a guess, but would give another clear answer."""
    dataset, choices = outcome.dataset, outcome.dataset.choices
    if choices is None or not question.counts_classes or dataset.encoder.categories:
        return []
    found = []
    for name in choices.doubtful[:_MOST_TRIALS]:
        trial = dataset.refit([*dataset.features, name], rows=TRIAL_ROWS)
        choice = question.answer(trial.rows, geometry="round")[1]
        if choice.verdict == "clear" and choice.k != outcome.choice.k:
            found.append(
                f"{name} was left out as a likely {dataset.left_out[name]}. If it is a measure, "
                f"the answer is k = {choice.k}: name it in --columns with the other features."
            )
    return found


def _best_logarithms(logged: Outcome, question: Question) -> Outcome:
    """A logarithm that was a guess is dropped where the clusters are clearer without it."""
    dataset = logged.dataset
    if not (dataset.choices and dataset.choices.logs) or logged.choice.verdict == "clear":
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
    dataset: Dataset, measured: Outcome | None, categories: list[str], wanted: bool, question: Question
) -> Outcome | None:
    """The latent classes, or None where the measures' own answer stands."""
    choices, run = dataset.choices, question.run
    assert choices is not None
    if measured and not wanted and len(categories) < 2:
        return None
    from whichk.rules.auto import classes

    few = dataset.refit(
        [*(choices.measures if measured else ()), *categories], rows=classes.SAMPLE_ROWS
    ).draft
    if few.encoder.width > MOST_LEVELS:
        return None
    encoder, [part] = (
        replace(few.encoder, steps=dataset.encoder.steps if measured else ()),
        few.values.sources,
    )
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
    logs = [each.column for each in dataset.plan if each.log]
    dataset = dataset.refit([*(choices.measures if joined.measures else ()), *joined.categories], log=logs)
    if len(dataset.encoder.categories) > len(joined.categories):  # a question's boxes stay together
        return _with_classes(
            dataset,
            measured if joined.measures else None,
            [each.name for each in dataset.encoder.categories],
            True,
            question,
        )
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
