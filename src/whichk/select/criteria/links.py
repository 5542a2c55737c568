"""The evidence for each k, as the networks read it. In an input's name, +1 means "in the fit at k + 1"."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from whichk.select.criteria.fits import LOOK_AHEAD, FitCriteria
from whichk.select.criteria.kernels import find_links
from whichk.select.criteria.peaks import CUT_NAMES
from whichk.select.network import Facts, Inputs, Network, sigmoid

_SURE = 10.0  # log odds go no further
_BORDER_CONTEXT = 10  # how many of the data's facts the network of borders sees
_WEAKEST_FACTS = 21  # how many facts of the weakest border the network of counts sees
_STEPS = range(1, LOOK_AHEAD + 1)


@dataclass(frozen=True)
class Links:
    """For each fit, the borders that would join its clusters up, the likeliest to be false first."""

    falseness: np.ndarray  # [fit, link]: the log odds that it cuts through one true group
    surplus: np.ndarray  # how many of the fit's clusters are expected to be mere parts of others
    weakest: np.ndarray  # the number of its first border; -1 if it has none

    @classmethod
    def of(cls, criteria: FitCriteria, network: Network) -> "Links":
        odds = network(border_inputs(criteria))[:, 0].clip(-_SURE, _SURE)
        top, order = len(criteria.inertia), np.lexsort((criteria.separations, -odds, criteria.border_ks))
        first, second = np.ascontiguousarray(criteria.sides[order].T, np.int64)
        linked = np.zeros(len(order), bool)
        find_links(first, second, np.arange(criteria.sides.max(initial=0) + 1, dtype=np.int64), linked)
        links = order[linked]
        fits = criteria.border_ks[links] - 1
        ranks = np.arange(len(links)) - np.searchsorted(fits, fits)
        falseness, weakest = np.full((top, top + LOOK_AHEAD), -_SURE), np.full(top, -1)
        falseness[fits, ranks], weakest[fits[ranks == 0]] = odds[links], links[ranks == 0]
        return cls(falseness, np.bincount(fits, sigmoid(odds[links]), top), weakest)


def border_inputs(criteria: FitCriteria) -> Inputs:
    """One row for each border of each fit."""
    context = {f"data_{name}": value for name, value in list(criteria.data.items())[:_BORDER_CONTEXT]}
    columns = _named("{}", *criteria.borders) | context | {"k": np.log(criteria.border_ks)}
    return Inputs.of(columns, len(criteria.border_ks))


def count_inputs(criteria: FitCriteria, links: Links, top: int) -> Inputs:
    """One row for each k up to `top`. It draws on the fits near its own, so a wider range changes little."""
    ks, names, facts = np.arange(1, top + 1), criteria.fits.names, criteria.fits.rows[:top]
    smallest = np.log(criteria.smallest[:top] * ks + 1e-6)
    scale = 3 * np.sqrt(ks)[:, None]
    columns = {
        "k": np.log(ks),
        "k_is_1": ks == 1,
        "k_is_2": ks == 2,
        **{f"past_range{step:+}": ks + step > top for step in _STEPS},
        **_curve_columns(criteria.inertia[:top]),
        **_link_columns(links.falseness[:top], links.surplus[:top]),
        **_weakest_columns(criteria.borders, links.weakest[:top]),
        "smallest": smallest,
        "smallest+1": _ahead(smallest, 1),
        **_named("{}", names, np.arcsinh(facts)),
        **_named("{}_change", names, np.arcsinh(scale * (facts - _at(facts, -1)))),
        **_named("{}_change+1", names, np.arcsinh(scale * (_at(facts, 1) - facts))),
        **_named("surplus_peaks_{}", CUT_NAMES, np.arcsinh(2 * (criteria.peak_counts - ks[:, None]))),
    }
    return Inputs.of(columns | {f"data_{name}": value for name, value in criteria.data.items()}, top)


def _named(pattern: str, names: Iterable[object], columns: np.ndarray) -> Facts:
    return dict(zip(map(pattern.format, names), columns.T, strict=True))


def _at(values: np.ndarray, step: int) -> np.ndarray:
    """For each k, the value at k + step, or at the nearest end of the range."""
    return values.take(np.arange(step, len(values) + step), axis=0, mode="clip")


def _ahead(values: np.ndarray, step: int) -> np.ndarray:
    """The same, but 0 past the end of the range."""
    shifted = _at(values, step)
    shifted[max(len(values) - step, 0) :] = 0
    return shifted


def _link_columns(falseness: np.ndarray, surplus: np.ndarray) -> Facts:
    """If there are k groups, then the fit at k + j has j false links, and its next weakest is true."""
    ks = np.arange(1, len(surplus) + 1)
    return {
        "surplus": np.arcsinh(surplus),
        "surplus_share": surplus / ks,
        "median_falseness": falseness[ks - 1, (ks - 1) // 2],
        **_named("falseness_{}", range(3), falseness[:, :3]),
        "falseness_0-1": _at(falseness[:, 0], -1),
        **{f"falseness_{step - 1}{step:+}": _ahead(falseness[:, step - 1], step) for step in _STEPS},
        **{f"falseness_{step}{step:+}": _ahead(falseness[:, step], step) for step in _STEPS},
        **{f"surplus{step:+}": _ahead(np.arcsinh(surplus - step), step) for step in _STEPS},
    }


def _weakest_columns(borders: Inputs, weakest: np.ndarray) -> Facts:
    names, facts = borders.names[:_WEAKEST_FACTS], np.zeros((len(weakest), _WEAKEST_FACTS))
    facts[weakest >= 0] = borders.rows[weakest[weakest >= 0], :_WEAKEST_FACTS]
    return _named("weakest_{}", names, facts) | _named("weakest_{}+1", names, _ahead(facts, 1))


def _curve_columns(inertia: np.ndarray) -> Facts:
    ks = np.arange(1, len(inertia) + 1)
    logs = np.log(np.maximum(inertia / inertia[0], 1e-18))
    falls = np.maximum(_at(logs, -1) - logs, 0)
    pace = np.log(falls * ks + 0.003)
    drops = np.log(-np.expm1(-falls) + 0.001 / ks) + _at(logs, -1)
    bends = np.where(ks > 1, np.arcsinh(2 * (drops - _at(drops, 1))), 0)
    return {
        "inertia": np.arcsinh(logs),
        **{f"pace{step:+}": _ahead(pace, step) for step in range(-1, LOOK_AHEAD + 1)},
        **{f"bend{step:+}": _ahead(bends, step) for step in range(-1, LOOK_AHEAD)},
    }
