"""How many clusters are in this data? Start with `choose_k`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whichk.version import __version__ as __version__

if TYPE_CHECKING:
    from whichk.choose import choose_k as choose_k
    from whichk.clustering import Clustering as Clustering
    from whichk.elbow import Elbow as Elbow
    from whichk.elbow import find_elbow as find_elbow
    from whichk.estimator import AutoKMeans as AutoKMeans
    from whichk.kmeans.fits import Sweep as Sweep
    from whichk.kmeans.textbook import Stop as Stop
    from whichk.model import Model as Model
    from whichk.model import Prediction as Prediction
    from whichk.model import load as load
    from whichk.prepare.plan import ColumnPlan as ColumnPlan
    from whichk.prepare.plan import Plan as Plan
    from whichk.result import Result as Result
    from whichk.sweeps import sweep as sweep
    from whichk.tree import Tree as Tree

# Each name is imported on first use, so that `whichk --help` loads neither numba nor scikit-learn.
_HOMES = {
    "AutoKMeans": "estimator",
    "Clustering": "clustering",
    "ColumnPlan": "prepare.plan",
    "Elbow": "elbow",
    "Model": "model",
    "Plan": "prepare.plan",
    "Prediction": "model",
    "Result": "result",
    "Stop": "kmeans.textbook",
    "Sweep": "kmeans.fits",
    "Tree": "tree",
    "choose_k": "choose",
    "find_elbow": "elbow",
    "load": "model",
    "sweep": "sweeps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whichk' has no attribute {name!r}")
    return getattr(import_module(f"whichk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
