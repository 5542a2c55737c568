"""Every rule, in one table. Importing it loads no numerical library: each rule is imported when it runs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from math import isqrt
from typing import Any, Literal

from whichk.words import suggestion

Method = str | Callable[..., Any]


def _to_20(n_rows: int) -> tuple[int, int]:
    """Most rules break down as k nears the number of rows, so a small table gets a shorter range."""
    return 1, min(20, max(n_rows // 2, 5))


@dataclass(frozen=True)
class Rule:
    """One way to choose k. A curve rule's function reads a `Curve`; every other reads a `Sweep`."""

    name: str
    family: Literal["default", "curve", "index", "resampling"]
    home: str  # "module.function" within whichk.rules; none for the default rule, which is whichk.select
    summary: str
    source: str
    cheap: bool = False  # needs only the inertia curve and the cluster sizes
    span: Callable[[int], tuple[int, int]] = _to_20  # the default range of k for so many rows

    @cached_property
    def function(self) -> Callable[..., Any]:
        module, name = self.home.rsplit(".", 1)
        return getattr(import_module(f"whichk.rules.{module}"), name)

    @cached_property
    def options(self) -> tuple[str, ...]:
        return tuple(self.defaults)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(self.function).parameters.values() if self.home else ()
        return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


# fmt: off
RULES: dict[str, Rule] = {rule.name: rule for rule in (
    Rule("auto", "default", "",
         "weighs the curve and the gaps between clusters; can answer 1", "whichk",
         span=lambda n: (1, 20)),

    Rule("second_difference", "curve", "curves.published.second_difference",
         "largest second difference of the curve", "Thorndike (1953)",
         cheap=True, span=lambda n: (2, 10)),
    Rule("chord", "curve", "curves.published.chord",
         "farthest point below the line between the curve's ends", "folklore",
         cheap=True, span=lambda n: (1, min(max(isqrt(n), 10), 20))),
    Rule("autoelbow", "curve", "curves.published.autoelbow",
         "best ratio of distances to the plot's corners", "Onumanyi et al. (2022)",
         cheap=True, span=lambda n: (1, 10)),
    Rule("angle", "curve", "curves.published.angle",
         "sharpest angle between neighbouring points", "Shi et al. (2021)",
         cheap=True, span=lambda n: (1, min(max(isqrt(n), 2), 100) + 1)),
    Rule("kneedle", "curve", "curves.published.kneedle",
         "first lasting peak of the gap to the diagonal, as in kneed", "Satopää et al. (2011)", cheap=True),
    Rule("l_method", "curve", "curves.two_lines.l_method",
         "best split into two straight lines", "Salvador & Chan (2004)", cheap=True),
    Rule("knee_point", "curve", "curves.two_lines.knee_point",
         "best two lines that share a point, by absolute error", "Kaplan (2012)", cheap=True),
    Rule("elbow_strength", "curve", "curves.published.elbow_strength",
         "drop that most exceeds twice the next one", "Granville (2019)", cheap=True),
    Rule("slope_ratio", "curve", "curves.published.slope_ratio",
         "where the tangents at the bend and in the tail meet", "after Diao et al. (2019)", cheap=True),

    Rule("calinski_harabasz", "index", "indices.variance.calinski_harabasz",
         "largest ratio of variance between and within clusters", "Caliński & Harabasz (1974)", cheap=True),
    Rule("hartigan", "index", "indices.variance.hartigan",
         "first k after which another cluster gains little", "Hartigan (1975)", cheap=True),
    Rule("krzanowski_lai", "index", "indices.variance.krzanowski_lai",
         "largest ratio of successive drops, allowing for dimension", "Krzanowski & Lai (1988)", cheap=True),
    Rule("pham", "index", "indices.variance.pham",
         "largest drop against that of uniform data; can answer 1", "Pham, Dimov & Nguyen (2005)",
         cheap=True),
    Rule("jump", "index", "indices.variance.jump",
         "largest jump in transformed distortion", "Sugar & James (2003)", cheap=True),
    Rule("bic", "index", "indices.likelihood.bic",
         "Bayesian information criterion of round, equal Gaussians", "Pelleg & Moore (2000)", cheap=True),
    Rule("aic", "index", "indices.likelihood.aic",
         "Akaike's information criterion of the same model", "Akaike (1974); Pelleg & Moore (2000)",
         cheap=True),
    Rule("bic_angle", "index", "indices.likelihood.bic_angle",
         "sharpest knee of the BIC curve", "Zhao, Hautamäki & Fränti (2008)", cheap=True),
    Rule("silhouette", "index", "indices.separation.silhouette",
         "rows nearest their own cluster, relative to the next", "Rousseeuw (1987)"),
    Rule("davies_bouldin", "index", "indices.separation.davies_bouldin",
         "least overlap of each cluster with its worst neighbour", "Davies & Bouldin (1979)"),
    Rule("dunn", "index", "indices.separation.dunn",
         "smallest gap between clusters over the largest diameter", "Dunn (1974)"),
    Rule("dendrogram", "index", "indices.separation.dendrogram",
         "widest gap between merges in Ward's tree", "after Ward (1963)"),

    Rule("gap", "resampling", "resampling.gap.gap",
         "log inertia against that of uniform data; can answer 1", "Tibshirani, Walther & Hastie (2001)"),
    Rule("prediction_strength", "resampling", "resampling.refits.prediction_strength",
         "largest k on which two halves of the data agree; can answer 1", "Tibshirani & Walther (2005)"),
    Rule("stability", "resampling", "resampling.refits.stability",
         "least disagreement between bootstrap samples", "Fang & Wang (2012)"),
    Rule("cross_validation", "resampling", "resampling.refits.cross_validation",
         "elbow of the inertia of held-out rows", "after Smyth (1996)"),
)}
# fmt: on
DEFAULT = RULES["auto"]


def lookup(name: str) -> Rule:
    """The rule of that name, in any letter case and with "-" or " " for "_"."""
    if not isinstance(name, str):
        raise TypeError(f"method must be a rule's name or a function, not {type(name).__name__}.")
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    if key not in RULES:
        raise ValueError(f"There is no method {name!r}. {suggestion(key, RULES)}")
    return RULES[key]


def check_options(rule: Rule, options: Mapping[str, Any], others: Iterable[str] = ()) -> None:
    """Refuses a name that is neither the rule's nor among `others`, and text where a number belongs."""
    known = (*rule.options, *others)
    for option, value in options.items():
        if option not in known:
            cure = suggestion(option, known) if known else "It takes none."
            raise TypeError(f"Method {rule.name!r} has no option {option!r}. {cure}")
        default = rule.defaults.get(option, "")
        if not isinstance(default, str) and isinstance(value, str | list | dict):
            kind = "true or false" if isinstance(default, bool) else "a number"
            raise TypeError(f"Option {option!r} of {rule.name} must be {kind}, not {value!r}.")


def default_range(
    method: Method, n_rows: int, k_min: int | None = None, k_max: int | None = None
) -> tuple[int, int]:
    """The (k_min, k_max) to sweep for a rule: the user's bounds where given, else its source's.

    Pass the user's bounds as they came, sweep the result, and `apply` the rule: no rule needs more.
    A default never exceeds `n_rows` or contradicts the other bound. A user's impossible range is passed
    on for the sweep to refuse, except that `second_difference` answers 2 below k_max = 2, so gets (2, 2).
    """
    rule = None if callable(method) else lookup(method)
    low, high = (rule.span if rule else _to_20)(n_rows)
    if rule and rule.name == "second_difference":
        if n_rows < 2:
            raise ValueError(f"second_difference starts at k = 2, so it needs 2 rows or more, not {n_rows}.")
        k_max = None if k_max is None else max(k_max, 2)
    k_min = low if k_min is None else k_min
    if k_max is None:
        reach = high if k_min + 2 <= high else k_min + high - low
        k_max = max(min(reach, n_rows), k_min)
    return k_min, k_max
