"""Published indices that need only the inertia W at each k, the rows N and the columns d."""

from dataclasses import replace
from math import exp, inf, log

from whichk.kmeans.fits import Sweep
from whichk.rules.choice import Choice, Refusal
from whichk.rules.scoring import best, inertia_by_k, no_answer, row_count, unless_perfect, usable_ks


def _with_neighbours(sweep: Sweep, *offsets: int) -> tuple[list[int], tuple[str, ...]]:
    """The k whose neighbours at these offsets were fitted too, and a note if a gap left others out."""
    ks = usable_ks(sweep)
    fitted = {1, *ks}
    scored = ks
    for offset in offsets:
        scored = [k for k in scored if k + offset in fitted]
    if not scored:
        raise Refusal(f"needs {len(offsets) + 1} consecutive values of k. Sweep a longer range without gaps.")
    if ks[-1] - ks[0] < len(ks):
        return scored, ()
    return scored, (f"The list of k has gaps, so only k = {', '.join(map(str, scored))} could be scored.",)


@unless_perfect
def calinski_harabasz(sweep: Sweep) -> Choice:
    w, n = inertia_by_k(sweep), row_count(sweep)
    scores = {k: (w[1] - w[k]) / (k - 1) / (w[k] / (n - k)) for k in usable_ks(sweep, 2)}
    return best(scores, "The ratio of variance between clusters to that within them")


@unless_perfect
def hartigan(sweep: Sweep, *, threshold: float = 10) -> Choice:
    w, n = inertia_by_k(sweep), row_count(sweep)
    ks, notes = _with_neighbours(sweep, 1)
    scores = {k: (w[k] / w[k + 1] - 1) * (n - k - 1) for k in ks}
    k = next((k for k in ks if scores[k] <= threshold), None)
    if k is None:
        reason = f"Hartigan's index stays above {threshold:g} up to k = {ks[-1]}, as it does with many rows."
        return no_answer(reason, scores)
    explanation = f"Hartigan's index first falls to {threshold:g} or less at k = {k}: {scores[k]:.4g}."
    return Choice(k, "ambiguous" if notes else "clear", scores, notes, explanation)


@unless_perfect
def krzanowski_lai(sweep: Sweep) -> Choice:
    level = {k: k ** (2 / sweep.n_features) * w for k, w in inertia_by_k(sweep).items()}
    ks, notes = _with_neighbours(sweep, -1, 1)
    drops = {k: (level[k - 1] - level[k], level[k] - level[k + 1]) for k in ks}
    scores = {k: abs(into / out) if out else inf for k, (into, out) in drops.items() if into or out}
    return best(scores, "The ratio of successive drops in k^(2/d) times the inertia", notes=notes)


@unless_perfect
def pham(sweep: Sweep, *, threshold: float = 0.85) -> Choice:
    w = inertia_by_k(sweep)
    ks, notes = _with_neighbours(sweep, -1)
    uniform_drop = 3 / (4 * sweep.n_features)
    scores = {1: 1.0} if sweep.ks[0] == 1 else {}
    scores |= {k: w[k] / w[k - 1] / (1 - uniform_drop * (5 / 6) ** (k - 2)) for k in ks}
    choice = best(scores, "Pham's f, which is near 1 for uniform data,", lower_wins=True, notes=notes)
    if min(scores.values()) < threshold:
        return choice
    reason = f"Pham's f is nowhere below {threshold:g}: its lowest value is {min(scores.values()):.3g}."
    return Choice(1, "clear", scores, notes, reason) if 1 in scores else no_answer(reason, scores)


@unless_perfect
def jump(sweep: Sweep, *, power: float | None = None) -> Choice:
    power = sweep.n_features / 2 if power is None else power
    if not power > 0:
        raise ValueError(f"jump's power must be positive, not {power}.")
    w = inertia_by_k(sweep)
    ks, notes = _with_neighbours(sweep, -1)
    # Distortion is relative to the least where, with many columns, its own power would not fit a float.
    needed = {1, *ks, *(k - 1 for k in ks)}
    least, unit = min(w[k] for k in needed), sweep.total_weight * sweep.n_features
    relative = abs(power * log(least / unit)) > 600
    unit = least if relative else unit
    level = {k: exp(-power * log(w[k] / unit)) for k in needed}
    scores = ({1: level[1]} if sweep.ks[0] == 1 else {}) | {k: level[k] - level[k - 1] for k in ks}
    choice = best(scores, f"The jump in distortion to the power -{power:g}", notes=notes)
    if relative:
        return replace(choice, notes=(*choice.notes, "The scores are scaled, or they would not fit a float."))
    return choice
