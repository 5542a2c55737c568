"""The reasons for a count of latent classes."""

from whichk.geometry.latent_classes import LatentClasses
from whichk.rules.auto.classes.evidence import Evidence, Rival
from whichk.rules.auto.classes.persistence import CHANCE


def of_classes(classes: LatentClasses, evidence: Evidence, k: int) -> str:
    used, columns = int(classes.related.sum()), len(classes.related)
    which = "The columns" if used == columns else f"{used} of the {columns} columns"
    onward = f", and going on to {k + 1} by {_gain(classes, k + 1)}" if k < len(classes.fits) else ""
    sentences = [
        f"{which} depend on each other, and latent classes account for it.",
        f"Going from {k - 1} to {k} classes raises the log-likelihood by {_gain(classes, k)}{onward}.",
        f"Chance alone would give about {CHANCE * classes.patterns.parameters:,.0f}.",
    ]
    if evidence.rival is None or evidence.rival.gain > evidence.gain:
        sentences.append(
            "The classes are no cuts through a smooth trait: "
            + (
                "the space between some of them is all but empty."
                if evidence.valley < 0.1
                else f"between some of them the rows thin out to {evidence.valley:.0%} of the peak."
            )
        )
    else:
        sentences.append("No model of smooth traits predicts the answers as well.")
    return " ".join(sentences)


def of_no_classes(classes: LatentClasses, evidence: Evidence) -> str:
    if evidence.rival is None:
        return (
            "No three columns depend on each other by more than chance, apart from any that restate another. "
            "The levels of one column, or of a pair, are not clusters."
        )
    if not evidence.rival.n_traits:
        return "The columns depend on each other so little that latent classes predict them no better."
    return (
        f"The columns depend on each other, but {_traits(evidence.rival)} the answers about as well as any "
        "latent classes, or better. The rows differ by degree, and do not thin out much between the extremes."
    )


def doubts(probabilities: dict[int, float], k: int, likeliest: int) -> list[str]:
    if k != likeliest:
        return [
            f"The likeliest count is {likeliest} ({probabilities[likeliest]:.0%}), "
            "which the range leaves out."
        ]
    rival = max(probabilities.keys() - {k}, key=probabilities.__getitem__)
    name = "no clusters at all" if rival == 1 else f"k = {rival}"
    return [
        f"The runner-up is {name}, "
        f"with a probability of {probabilities[rival]:.0%} against {probabilities[k]:.0%}."
    ]


def _gain(classes: LatentClasses, k: int) -> str:
    return f"{max(classes.fits[k - 1].log_likelihood - classes.fits[k - 2].log_likelihood, 0):,.0f}"


def _traits(rival: Rival) -> str:
    return "one smooth trait predicts" if rival.n_traits == 1 else f"{rival.n_traits} smooth traits predict"
