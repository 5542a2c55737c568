"""The rival of latent classes: answers that follow smooth traits.

This is Bock's nominal response model, which holds the logistic model of right and wrong answers and comes
close to the graded one. It is fitted as a mixture whose classes are fixed points in the space of traits.
"""

from statistics import NormalDist

import numpy as np

from whichk.geometry.latent_classes.mixture import Expectation, Mixture
from whichk.geometry.latent_classes.patterns import Patterns

_STEPS = 40
_RIDGE = 0.1
_SCATTERED_NODES = 64  # and as many opposite them


def fit_traits(
    patterns: Patterns, n_traits: int, classes: Mixture, skew: float = 0.0, enough: float = np.inf
) -> float:
    """The log-likelihood, by EM from the axes along which these classes differ most, until it is `enough`.

    There must be more classes than traits. With `skew`, the traits are log-normal, and that is the standard
    deviation of their logarithm.
    """
    nodes, shares = quadrature(n_traits)
    if skew:
        nodes = np.expm1(skew * nodes) / skew
    design = np.column_stack([np.ones(len(nodes)), nodes])
    spread = np.sqrt(patterns.overall)
    differences = np.sqrt(classes.shares)[:, None] * (classes.profiles - patterns.overall) / spread
    _, lengths, axes = np.linalg.svd(differences, full_matrices=False)
    slopes = np.clip((lengths[:, None] * axes)[:n_traits] / spread, -2, 2)
    coefficients = np.vstack([np.log(patterns.overall), slopes])
    expected, profiles = Expectation(patterns, len(nodes)), _profiles(patterns, design, coefficients)
    for _ in range(_STEPS):
        if expected.step(shares, profiles) or expected.log_likelihood > enough:
            break
        counts, totals = expected.counts, patterns.by_question(expected.counts)
        for _ in range(2):
            coefficients += _newton_step(patterns, design, coefficients, counts, totals * profiles, profiles)
            profiles = _profiles(patterns, design, coefficients)
    return expected.log_likelihood


def trait_parameters(patterns: Patterns, n_traits: int) -> int:
    """The free slopes. Turning the traits' axes changes nothing, which takes some away."""
    return n_traits * (patterns.parameters - 1) - n_traits * (n_traits - 1) // 2


def quadrature(n_traits: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and their shares, which stand for a standard normal distribution."""
    if n_traits <= 2:
        line = np.linspace(-3.5, 3.5, 21) if n_traits == 1 else np.linspace(-3, 3, 11)
        nodes = np.stack(np.meshgrid(*[line] * n_traits), axis=-1).reshape(-1, n_traits)
        nodes = nodes[(nodes**2).sum(axis=1) < 12.5]
        density = np.exp(-(nodes**2).sum(axis=1) / 2)
        return nodes, density / density.sum()
    # A grid would need too many points. Multiples of the generalised golden ratio fill a cube evenly.
    ratio = np.roots([1, *[0] * (n_traits - 1), -1, -1]).real.max()
    cube = (0.5 + np.outer(np.arange(1, _SCATTERED_NODES + 1), ratio ** -np.arange(1.0, n_traits + 1))) % 1
    nodes = np.vectorize(NormalDist().inv_cdf)(cube)
    nodes = nodes @ np.linalg.inv(np.linalg.cholesky(nodes.T @ nodes / len(nodes))).T
    return np.vstack([nodes, -nodes]), np.full(2 * len(nodes), 0.5 / len(nodes))


def _profiles(patterns: Patterns, design: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return patterns.shares(np.exp(np.clip(design @ coefficients, -20, 20)))


def _newton_step(
    patterns: Patterns,
    design: np.ndarray,
    coefficients: np.ndarray,
    counts: np.ndarray,
    expected: np.ndarray,
    profiles: np.ndarray,
) -> np.ndarray:
    """A step for each level on its own, shortened because the other levels of its question move too."""
    width = design.shape[1]
    gradients = design.T @ (counts - expected) - _RIDGE * coefficients
    squares = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    curvatures = ((expected * (1 - profiles)).T @ squares).reshape(-1, width, width) + _RIDGE * np.eye(width)
    steps = np.linalg.solve(curvatures, gradients.T[:, :, None])[:, :, 0].T
    return np.clip(steps * np.where(patterns.sizes > 2, 0.7, 0.5)[patterns.question], -1, 1)
