"""Information criteria, for a mixture of round Gaussians that share one variance."""

from math import atan2, degrees, log, pi

from whichk.kmeans.fits import Sweep
from whichk.rules.choice import Choice, Refusal
from whichk.rules.scoring import best, inertia_by_k, no_answer, row_count, unless_perfect, usable_ks

_WEAK_EVIDENCE = 1.0  # in log-likelihood
_LEAST_PROMINENCE = 5.0


def _penalised(sweep: Sweep, cost_per_parameter: float) -> dict[int, float]:
    w, n, d, total = inertia_by_k(sweep), row_count(sweep), sweep.n_features, float(sweep.total_weight)
    scores = {}
    for k in usable_ks(sweep):
        variance = w[k] * (n / total) / (d * (n - k))
        mixing = n / total * sum([size * log(size / total) for size in sweep.sizes(k).tolist() if size > 0])
        likelihood = mixing - n * d / 2 * log(2 * pi * variance) - d * (n - k) / 2
        scores[k] = likelihood - cost_per_parameter * k * (d + 1)
    return scores


def _bic_scores(sweep: Sweep) -> dict[int, float]:
    return _penalised(sweep, log(row_count(sweep)) / 2)


@unless_perfect
def bic(sweep: Sweep) -> Choice:
    return best(_bic_scores(sweep), "The log-likelihood less BIC's penalty", tie=_WEAK_EVIDENCE)


@unless_perfect
def aic(sweep: Sweep) -> Choice:
    return best(_penalised(sweep, 1), "The log-likelihood less AIC's penalty", tie=_WEAK_EVIDENCE)


@unless_perfect
def bic_angle(sweep: Sweep) -> Choice:
    ks = usable_ks(sweep, 2)
    if len(ks) < 3 or ks[-1] - ks[0] >= len(ks):
        raise Refusal("needs 3 or more consecutive values of k above 1. Sweep a longer range without gaps.")
    scores = _bic_scores(sweep)
    b = [scores[k] for k in ks]
    padded = [b[0], *b]
    bends = [0.0, *(padded[i] - 2 * b[i] + b[i + 1] for i in range(len(b) - 1)), 0.0]
    knees = [i for i in range(len(b) - 1) if _depth(bends, i + 1) > _LEAST_PROMINENCE]
    if not knees or b[-1] == b[0]:
        return no_answer("The BIC curve has no knee deep enough to count.")
    angles = {ks[i]: _angle(i, (b[i] - b[0]) / (b[-1] - b[0]) * len(b), len(b)) for i in knees}
    name = "Among the knees of the BIC curve, the angle in degrees to the curve's ends"
    if len(angles) == 1:
        ((k, angle),) = angles.items()
        return Choice(k, "clear", angles, (), f"The BIC curve's only knee is at k = {k}: {angle:.1f}°.")
    return best(angles, name, lower_wins=True)


def _depth(values: list[float], at: int) -> float:
    """The prominence of a local minimum: the lesser climb on the way to anything lower, or to an end."""
    if not values[at - 1] > values[at] <= values[at + 1]:
        return 0.0
    rims = []
    for side in (values[at::-1], values[at:]):
        lower = next((i for i, value in enumerate(side) if value < values[at]), len(side))
        rims.append(max(side[:lower]))
    return min(rims) - values[at]


def _angle(x: int, y: float, count: int) -> float:
    """The angle at (x, y) between the rays to (0, 0) and to (count - 1, count). The first point has none."""
    if x == 0:
        return 180.0
    dx, dy = count - 1 - x, count - y
    return degrees(abs(atan2(y * dx - x * dy, -x * dx - y * dy)))
