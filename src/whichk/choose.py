"""`choose_k`: checks its arguments, prepares the data, and asks the question."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from whichk.compute.threads import Run
from whichk.io.output import PathLike
from whichk.io.table import ReadOptions
from whichk.kmeans.ranges import is_whole
from whichk.prepare.dataset import prepare, untouched
from whichk.prepare.selection import Names, Selection
from whichk.prepare.treatment import Treatment
from whichk.rules import table as rules
from whichk.words import suggestion

if TYPE_CHECKING:
    from whichk.result import Result

_SWEEP_OPTIONS = ("ks", "search", "n_init", "init", "stop")


def choose_k(
    data: Any,
    method: rules.Method = "auto",
    *,
    k_min: int | None = None,
    k_max: int | None = None,
    geometry: str = "auto",
    sample_weight: Any = None,
    plan: Any = None,
    columns: Names = None,
    ignore: Names = None,
    categories: str = "auto",
    missing: Any = None,
    outcome: str | None = None,
    per: str | None = None,
    as_of: Any = None,
    text: str | None = None,
    embedder: PathLike | None = None,
    feature_names: Names = None,
    min_share: float | None = None,
    transpose: bool = False,
    scale: str = "auto",
    log: bool | str | Iterable[str] | None = None,
    metric: str = "auto",
    gaps: str | None = None,
    keep_strays: bool = False,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    estimator: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Callable[[str, float, float], object] | None = None,
    **options: Any,
) -> "Result":
    """How many clusters are in `data`?

    Large files, folders of files, memory maps and Dask collections are streamed, never held whole.
    In a table, columns that would mislead are left out and the rest are standardised where their units
    differ; `Result.notes` says what was done. An array is taken as it is, but for a stray row or two.

    Parameters
    ----------
    data : array, sparse matrix, data frame, Dask collection, path or Sweep
        One row for each item.
    method : str or callable
        A rule's name, or a function of the sweep. "auto" can answer 1, for no clusters.
    k_min, k_max : int, optional
        Both included. The default depends on the rule; "auto" widens its own range.
    geometry : {"auto", "round", "stretched", "connected", "classes"}
        The kind of cluster: those of k-means, ellipses, any shape, or the latent classes of categories. The
        rule "auto" can pick it; other rules, a `Sweep` and an `estimator` keep to round.
    sample_weight : array or str, optional
        One weight for each row, or the name of a column.
    plan : dict, list of records or path, optional
        What to do with some or all of the columns, such as {"Q23": {"role": "category", "label": "Vote"}},
        or a file that `save_plan` wrote. See `ColumnPlan` for the fields. The next options are shorthands.
    columns, ignore : list of str, optional
        The columns to use, or to leave out, by name or by a pattern such as "dim_*".
    categories : {"auto", "use", "profile"}
        Whether categories and flags are clustered: where they help, always, or never. Those that are not
        still describe the clusters.
    missing : list, optional
        Further codes or words that stand for "no answer", such as [98, -9].
    outcome : str, optional
        A measure or a category that is never clustered, such as "churned". `compare` shows how much of it
        each count explains, and where there are no clusters it picks `segments`.
    per : str, optional
        The input is a log of events: cluster the values of this column, such as customers.
    as_of : date or str, optional
        With `per`, the day that counts as today. Later events only show what each segment did next.
    text : str, optional
        Embed this column of short texts, and cluster their meanings. It needs the extra whichk[text].
    embedder : str or path, optional
        The model for `text`: its name on Hugging Face, or a folder. It must have ONNX weights.
    feature_names : list of str, optional
        The names of the columns of an array or a sparse matrix, such as a vocabulary.
    min_share : float, optional
        A cluster with a smaller share of the rows, or of their weight, joins the nearest other.
    transpose : bool
        Cluster the columns instead of the rows.
    scale : {"auto", "standard", "none"}
        Whether to standardise the columns.
    log : list of str or bool, optional
        The columns to take the logarithm of; True for the skewed ones; False for none.
    metric : {"auto", "euclidean", "cosine", "correlation", "haversine"}
        The distance between rows. The default is Euclidean, and on the globe for a latitude and a longitude.
    gaps : {"impute", "skip"}, optional
        What the fit does with rows that lack values. By default tables impute and arrays refuse.
    keep_strays : bool
        Fit far-off single rows too, instead of labelling them afterwards.
    sheet, delimiter, decimal, encoding, header : optional
        Settle what a file leaves open.
    estimator : optional
        Any clusterer in scikit-learn's style, in place of k-means.
    random_state : int, Generator or None
        The seed.
    n_jobs : int, optional
        The number of threads, by default one for each core. The result does not depend on it.
    scheduler : str or Client, optional
        A Dask scheduler whose workers are to read the file or folder.
    progress : callable, optional
        Called now and then with a stage's name, the work done and the work in all.
    **options
        Those of `whichk.sweep` (ks, search, n_init, init, stop), `measure`, and the rule's own.

    Returns
    -------
    Result
    """
    given = _changed(locals()) | options
    sweeping = {name: options.pop(name) for name in _SWEEP_OPTIONS if name in options}
    name = _checked_name(method, options)
    _check_range(k_min, k_max)
    if min_share is not None and not (isinstance(min_share, Real) and 0 <= min_share <= 0.5):
        raise ValueError(f"min_share must be a share from 0 to 0.5, such as 0.05, not {min_share!r}.")
    is_swept = _is_a_sweep(data)
    own_fits = is_swept or estimator is not None or "search" in sweeping
    is_default = not callable(method) and name == rules.DEFAULT.name
    geometry = _checked_geometry(geometry, is_default, own_fits)

    run = Run.of(random_state, n_jobs, progress)
    if is_swept:
        _refuse_refitting(given.keys() - options.keys() - {"geometry", "min_share"})
        dataset = untouched(data.rows, data.run)
    else:
        reading = ReadOptions(sheet, delimiter, decimal, encoding, header)
        treatment = Treatment(scale, metric, gaps, keep_strays)
        selection = Selection(
            plan,
            columns,
            ignore,
            categories,
            missing,
            log,
            transpose,
            per,
            as_of,
            text,
            embedder,
            feature_names,
            find_codes=not keep_strays,
            outcome=outcome,
        )
        dataset = prepare(data, sample_weight, reading, selection, treatment, replace(run, seed=0), scheduler)

    # Only now, so that the command line can read its file while numba is imported.
    from whichk.question import Question

    question = Question(dataset, method, name, is_default, options, given, geometry, k_min, k_max, min_share)
    if is_swept:
        return question.read(data, k_max)
    return question.fit(sweeping | {"estimator": estimator}, run, own_fits)


def _is_a_sweep(data: Any) -> bool:
    if isinstance(data, str | os.PathLike):
        return False
    from whichk.kmeans.fits import Sweep

    return isinstance(data, Sweep)


def _changed(arguments: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments that are not at their defaults."""
    defaults = choose_k.__kwdefaults__ or {}
    return {
        name: value
        for name, default in defaults.items()
        if type(value := arguments[name]) is not type(default) or value != default
    }


def _checked_name(method: rules.Method, options: dict[str, Any]) -> str:
    """The rule's name. A misspelt option is refused here, before any work is done."""
    if callable(method):
        return getattr(method, "__name__", "custom")
    rule = rules.lookup(method)
    if options:
        measure = ["measure"] if rule.family != "default" else []
        rules.check_options(rule, options, (*measure, *_SWEEP_OPTIONS, *(choose_k.__kwdefaults__ or {})))
    return rule.name


def _checked_geometry(geometry: str, is_default: bool, own_fits: bool) -> str:
    """Where the user has said how to fit, "auto" keeps to those fits."""
    if geometry == "auto":
        return "round" if own_fits else geometry
    from whichk.geometry.table import GEOMETRIES

    if geometry not in (known := ("auto", *GEOMETRIES)):
        raise ValueError(f"There is no geometry {geometry!r}. {suggestion(str(geometry), known)}")
    if not is_default and geometry != "round":
        raise ValueError(
            f"Only the rule auto has the geometry {geometry}. Leave out the method or the geometry."
        )
    return geometry


def _check_range(k_min: int | None, k_max: int | None) -> None:
    for name, bound in (("k_min", k_min), ("k_max", k_max)):
        if bound is not None and not is_whole(bound):
            raise TypeError(f"{name} must be a whole number, not {bound!r}.")
    if k_min is not None and k_min < 1:
        raise ValueError(f"The smallest k must be 1 or more, not {k_min}.")
    if k_min is not None and k_max is not None and k_min > max(k_max, 1):
        raise ValueError(f"The smallest k ({k_min}) is above the largest ({k_max}). Swap them.")


def _refuse_refitting(given: set[str]) -> None:
    if unusable := sorted(given - {"k_min", "k_max", "n_jobs", "progress", "random_state"}):
        raise ValueError(
            f"A Sweep is already fitted, so {', '.join(unusable)} cannot apply. Pass the data instead."
        )
