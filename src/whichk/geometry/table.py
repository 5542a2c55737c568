"""Every geometry, from the plainest to explain to the least plain."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.sampled.graphs import Graphs
from whichk.geometry.sampled.hierarchy import FEW_COUNTS
from whichk.geometry.sampled.placed import NearestPrototype, PlacedGeometry
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.stretched import Crossing, Ellipses, Narrowed, Shared

Variant = Callable[[Graphs], PlacedGeometry | None]  # one way to fit a geometry, or None if it does not apply


class Row(NamedTuple):
    """Round clusters come from the sweep, and classes from categories, so those have no variants."""

    assigner: type[Assigner]
    variants: Mapping[str, Variant] = {}


GEOMETRIES = {
    "round": Row(NearestCenter),
    "stretched": Row(
        Ellipses,
        {
            "shared": lambda graphs: Shared(graphs.sample, graphs.whitened),
            "narrowed": lambda graphs: Narrowed(graphs.sample) if graphs.sample.space.unit else None,
            "crossing": lambda graphs: Crossing.of(graphs.sample, graphs.plain),
        },
    ),
    "connected": Row(NearestPrototype, {name: attrgetter(name) for name in ("plain", "mutual", "whitened")}),
    "classes": Row(LikeliestClass),
}
ASSIGNERS = {row.assigner.kind: row.assigner for row in GEOMETRIES.values()}
VARIANTS = {name: variant for row in GEOMETRIES.values() for name, variant in row.variants.items()}


def fit_variants(graphs: Graphs) -> dict[str, PlacedGeometry]:
    """Those that apply to the sample."""
    graphs.sample.run.map(partial(getattr, graphs), ["whitened", "mutual"])  # neither needs the other
    fitted = {name: each for name, fit in VARIANTS.items() if (each := fit(graphs))}
    for name, each in fitted.items():
        each.again = partial(_again, name)
    return fitted


def _again(name: str, sample: PlacedSample) -> PlacedGeometry:
    graphs = Graphs(sample, FEW_COUNTS)
    return VARIANTS[name](graphs) or graphs.plain
