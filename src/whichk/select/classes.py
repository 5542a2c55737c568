"""The evidence on categories, with any measures beside them: latent classes, or none."""

from dataclasses import fields

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.answers import Answers
from whichk.select.criteria.classes.likelihood import measure_classes
from whichk.select.evidence import Candidate, Evidence
from whichk.select.explain import ClassReasons


@one_blas_thread()
def weigh_classes(answers: Answers, run: Run, earlier: Evidence | None = None) -> Evidence:
    """`earlier` saves the search if it had the same patterns, as where only the measures' units differ."""
    classes, known = LatentClasses(answers, answers.related, run), earlier.reasons if earlier else None
    if isinstance(known, ClassReasons) and _are_alike(classes, known.classes):
        classes.fits, criteria = known.classes.fits, known.criteria
    else:
        criteria = measure_classes(classes)
    counts = np.r_[criteria.none, (1 - criteria.none) * criteria.counts]
    candidates = [
        Candidate(classes.name, k, counts[k - 1], convenience, fit.shares.min(), k in criteria.lasting)
        for k, (fit, convenience) in enumerate(zip(classes.fits[1:], criteria.convenience, strict=True), 2)
    ]
    return Evidence({classes.name: classes}, candidates, counts, ClassReasons(classes, criteria))


def _are_alike(one: LatentClasses, other: LatentClasses) -> bool:
    return np.array_equal(one.related, other.related) and all(
        np.array_equal(getattr(one.patterns, field.name), getattr(other.patterns, field.name))
        for field in fields(one.patterns)
    )
