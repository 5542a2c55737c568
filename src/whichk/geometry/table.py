"""Every geometry, from the plainest to explain to the least plain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.sampled.graphs import Graphs
from whichk.geometry.sampled.placed import NearestPrototype, PlacedGeometry
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.stretched import Crossing, Ellipses, Narrowed, Shared

_FEW_COLUMNS = 12  # a covariance for each cluster needs too many rows beyond this


@dataclass(frozen=True)
class Variant:
    """One way to fit a geometry to a sample of measures."""

    fit: Callable[[Graphs], PlacedGeometry]
    applies: Callable[[PlacedSample], bool] = lambda sample: True


@dataclass(frozen=True)
class Row:
    """Round clusters come from the sweep, and classes from categories, so those have no variants."""

    assigner: type[Assigner]
    variants: Mapping[str, Variant] = field(default_factory=dict)


GEOMETRIES = {
    "round": Row(NearestCenter),
    "stretched": Row(
        Ellipses,
        {
            "shared": Variant(lambda graphs: Shared(graphs.sample, graphs.whitened)),
            "narrowed": Variant(lambda graphs: Narrowed(graphs.sample), lambda sample: sample.space.unit),
            "crossing": Variant(
                lambda graphs: Crossing(graphs.sample, graphs.plain),
                lambda sample: sample.space.width <= _FEW_COLUMNS and not sample.space.reduces,
            ),
        },
    ),
    "connected": Row(
        NearestPrototype,
        {
            "plain": Variant(lambda graphs: graphs.plain),
            "mutual": Variant(lambda graphs: graphs.mutual),
            "whitened": Variant(lambda graphs: graphs.whitened),
        },
    ),
    "classes": Row(LikeliestClass),
}
ASSIGNERS = {row.assigner.kind: row.assigner for row in GEOMETRIES.values()}
VARIANTS = {name: variant for row in GEOMETRIES.values() for name, variant in row.variants.items()}


def fit_variants(graphs: Graphs) -> dict[str, PlacedGeometry]:
    """Those that apply to the sample."""
    graphs.sample.run.map(partial(getattr, graphs), ["whitened", "mutual"])  # neither needs the other
    fitted = {name: each.fit(graphs) for name, each in VARIANTS.items() if each.applies(graphs.sample)}
    for name, each in fitted.items():
        each.again = partial(_again, name)
    return fitted


def _again(name: str, sample: PlacedSample) -> PlacedGeometry:
    graphs, variant = Graphs(sample), VARIANTS[name]
    return variant.fit(graphs) if variant.applies(sample) else graphs.plain
