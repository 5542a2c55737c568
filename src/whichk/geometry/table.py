"""Every geometry that can be asked for, and every assigner that can be saved."""

from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.sampled.placed import NearestPrototype
from whichk.geometry.sampled.stretched import Ellipses

GEOMETRIES = ("auto", "round", "stretched", "connected")
ASSIGNERS: dict[str, type[Assigner]] = {
    each.kind: each for each in (NearestCenter, Ellipses, NearestPrototype, LikeliestClass)
}
