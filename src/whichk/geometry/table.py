"""Every geometry that can be asked for, and every assigner that can be saved."""

from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass

GEOMETRIES = ("auto", "round", "stretched", "connected")
ASSIGNERS: dict[str, type[Assigner]] = {each.kind: each for each in (NearestCenter, LikeliestClass)}
