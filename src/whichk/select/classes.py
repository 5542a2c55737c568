"""The evidence on categories, with any measures beside them: latent classes, or none."""

import numpy as np

from whichk.compute.blas import one_blas_thread
from whichk.compute.threads import Run
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.answers import Answers
from whichk.select.criteria.classes.likelihood import measure_classes
from whichk.select.evidence import Candidate, Evidence
from whichk.select.explain import ClassReasons


@one_blas_thread()
def weigh_classes(answers: Answers, run: Run) -> Evidence:
    classes = LatentClasses(answers, answers.related, run)
    criteria = measure_classes(classes)
    if not criteria.surely_none and len(classes.further_fits) > len(classes.fits):
        classes.fits = classes.further_fits
        criteria = measure_classes(classes)
    counts = np.r_[criteria.none, (1 - criteria.none) * criteria.counts]
    candidates = [
        Candidate(classes.name, k, counts[k - 1], convenience, fit.shares.min(), k in criteria.lasting)
        for k, (fit, convenience) in enumerate(zip(classes.fits[1:], criteria.convenience, strict=True), 2)
    ]
    return Evidence(
        {classes.name: classes}, candidates, counts, 1 - counts[0], ClassReasons(classes, criteria)
    )
