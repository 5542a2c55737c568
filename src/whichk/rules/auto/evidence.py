"""The evidence for each k, as the networks read it. In an input's name, +1 means "in the fit at k + 1"."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whichk.rules.auto.examine import LOOK_AHEAD, Examined
from whichk.rules.auto.network import Inputs, Network
from whichk.rules.auto.partition import Border, Partition
from whichk.rules.auto.peaks import CUT_NAMES

Columns = dict[str, np.ndarray]
Shift = Callable[[np.ndarray, int], np.ndarray]

_SURE = 10  # log odds go no further
_BORDER_CONTEXT = 9  # how many of the data's facts the border network sees
_WEAKEST_FACTS = 24  # how many facts of the weakest border the ranking network sees


@dataclass(frozen=True)
class Judged:
    """One fit, with a verdict on each of its borders."""

    examined: Examined
    links: np.ndarray  # the borders that would join its clusters up, weakest first
    oneness: np.ndarray  # for each of those, the log odds that it cuts through one true group
    surplus: float  # how many of its clusters are expected to be mere parts of others

    @property
    def narrowest(self) -> Border | None:
        """The border that is likeliest to be false, or the least wide if all are surely true."""
        if not len(self.links):
            return None
        partition = self.examined.partition
        return partition.border(
            self.links[0] if self.oneness[0] > -_SURE else int(partition.separations.argmin())
        )


def border_inputs(fits: Sequence[Examined], data_facts: dict[str, float]) -> Inputs:
    """One row for each border of each fit."""
    log_k = np.repeat(np.log([len(fit.partition.sizes) for fit in fits]), [len(fit.borders) for fit in fits])
    own = _named("{}", fits[0].border_names, np.concatenate([fit.borders for fit in fits]))
    context = {f"data_{name}": value for name, value in list(data_facts.items())[:_BORDER_CONTEXT]}
    return Inputs.of(own | context | {"k": log_k}, len(log_k))


def _named(pattern: str, names: Iterable[object], columns: np.ndarray) -> Columns:
    return dict(zip(map(pattern.format, names), columns.T, strict=True))


def judge(fits: Sequence[Examined], data_facts: dict[str, float], network: Network) -> list[Judged]:
    odds = network(border_inputs(fits, data_facts))[:, 0].clip(-_SURE, _SURE)
    ends = np.cumsum([len(fit.borders) for fit in fits])
    return [_judged(fit, own) for fit, own in zip(fits, np.split(odds, ends[:-1]), strict=True)]


def _judged(fit: Examined, odds: np.ndarray) -> Judged:
    links = _weakest_links(fit.partition, odds)
    return Judged(fit, links, odds[links], float(np.sum(1 / (1 + np.exp(-odds[links])))))


def _weakest_links(partition: Partition, oneness: np.ndarray) -> np.ndarray:
    """The borders that join clusters which are not yet joined, taken in order of falling `oneness`."""
    group, links = list(range(len(partition.sizes))), []
    order = np.argsort(-oneness)
    for border, (a, b) in zip(order.tolist(), partition.sides[order].tolist(), strict=True):
        while group[a] != a:
            a = group[a]
        while group[b] != b:
            b = group[b]
        if a != b:
            group[max(a, b)] = min(a, b)
            links.append(border)
    return np.array(links, dtype=np.intp)


def ranking_inputs(fits: Sequence[Judged], data_facts: dict[str, float], peak_counts: np.ndarray) -> Inputs:
    """One row for each k from 1. It draws on the fits near its own, so that a wider range changes little."""
    top = len(fits)
    ks, steps = np.arange(1, top + 1), range(1, LOOK_AHEAD + 1)

    def at(values: np.ndarray, step: int) -> np.ndarray:
        return values[(ks - 1 + step).clip(0, top - 1)]

    def ahead(values: np.ndarray, step: int) -> np.ndarray:
        return (at(values, step).T * (ks + step <= top)).T

    def gathered(name: str) -> np.ndarray:
        return np.array([getattr(fit.examined, name) for fit in fits])

    whole, straddling = gathered("facts"), gathered("straddling")
    smallest = np.log(gathered("smallest") * ks + 1e-6)
    names = fits[0].examined.fact_names
    columns = {
        "k": np.log(ks),
        "k_is_1": ks == 1,
        "k_is_2": ks == 2,
        **{f"past_range{step:+}": ks + step > top for step in steps},
        **_curve_columns(gathered("inertia"), at, ahead),
        **_border_columns(fits, at, ahead),
        "smallest": smallest,
        "smallest+1": ahead(smallest, 1),
        "straddling_1": straddling[:, 0],
        **{f"straddling_{step}{step:+}": ahead(straddling[:, step - 1], step) for step in steps},
        "straddling_1+2": ahead(straddling[:, 0], 2),
        "straddling_2+3": ahead(straddling[:, 1], 3),
        **_named("{}", names, np.arcsinh(whole)),
        **_named("{}_change", names, np.arcsinh(3 * (whole - at(whole, -1)) * np.sqrt(ks)[:, None])),
        **_named("{}_change+1", names, np.arcsinh(3 * (at(whole, 1) - whole) * np.sqrt(ks)[:, None])),
        **_named("surplus_peaks_{}", CUT_NAMES, np.arcsinh(2 * (peak_counts[None, :] - ks[:, None]))),
    }
    return Inputs.of(columns | {f"data_{name}": value for name, value in data_facts.items()}, top)


def _border_columns(fits: Sequence[Judged], at: Shift, ahead: Shift) -> Columns:
    """If there are k groups, then the fit at k + j has j false links, and its next weakest is true."""
    top = len(fits)
    ks, steps = np.arange(1, top + 1), range(1, LOOK_AHEAD + 1)
    surplus = np.array([fit.surplus for fit in fits])
    oneness, weakest = np.full((top, top + LOOK_AHEAD), -float(_SURE)), np.zeros((top, _WEAKEST_FACTS))
    for row, fit in enumerate(fits):
        if len(fit.links):
            oneness[row, : len(fit.links)] = fit.oneness
            weakest[row] = fit.examined.borders[fit.links[0], :_WEAKEST_FACTS]

    further = ks[None, :] - ks[:, None]  # [k, a finer fit]
    window = (further > 0) & (further <= ks[:, None] + 5)
    seen = window.sum(axis=1)
    excess = np.arcsinh(further - surplus)
    last_false, first_true = (oneness[ks - 1, (further - back).clip(0)] for back in (1, 0))
    agrees = (last_false > 0) & (first_true < 0)
    finer = {
        "excess": excess,
        "error": abs(excess),
        "last_false": last_false,
        "first_true": first_true,
        "agrees": agrees,
    }
    names = fits[0].examined.border_names[:_WEAKEST_FACTS]
    return {
        "surplus": np.arcsinh(surplus),
        "surplus_share": surplus / ks,
        "median_oneness": oneness[ks - 1, (ks - 1) // 2],
        **_named("oneness_{}", range(3), oneness[:, :3]),
        "oneness_0-1": at(oneness[:, 0], -1),
        **{f"oneness_{step - 1}{step:+}": ahead(oneness[:, step - 1], step) for step in steps},
        **{f"oneness_{step}{step:+}": ahead(oneness[:, step], step) for step in steps},
        **{f"surplus{step:+}": np.arcsinh(at(surplus, step) - step) * (ks + step <= top) for step in steps},
        "finer_seen": seen / (ks + 5),
        **{f"finer_{name}": (window * each).sum(axis=1) / seen.clip(1) for name, each in finer.items()},
        **_named("weakest_{}", names, weakest),
        **_named("weakest_{}+1", names, ahead(weakest, 1)),
    }


def _curve_columns(inertia: np.ndarray, at: Shift, ahead: Shift) -> Columns:
    ks = np.arange(1, len(inertia) + 1)
    logs = np.log(np.maximum(inertia / inertia[0], 1e-18))
    falls = np.maximum(at(logs, -1) - logs, 0)
    pace = np.log(falls * ks + 0.003)
    drops = np.log(-np.expm1(-falls) + 0.001 / ks) + at(logs, -1)
    bends = np.arcsinh(2 * (drops - at(drops, 1))) * (ks > 1)
    # Calinski and Harabasz's ratio
    per_cluster = np.log(-np.expm1(logs).clip(max=0) / np.maximum(ks - 1, 1) + 1e-9) - logs
    return {
        "inertia": np.arcsinh(logs),
        **{f"pace{step:+}": ahead(pace, step) for step in range(-1, LOOK_AHEAD + 1)},
        **{f"bend{step:+}": ahead(bends, step) for step in range(-1, LOOK_AHEAD)},
        "bend_lead": np.arcsinh(bends - np.maximum.accumulate(at(bends, -1))),
        "ratio_lead": np.arcsinh(5 * (per_cluster - np.maximum.accumulate(at(per_cluster, -1)))) * (ks > 2),
        "ratio_change+1": np.arcsinh(5 * ks * (at(per_cluster, 1) - per_cluster)) * (ks > 1),
    }
