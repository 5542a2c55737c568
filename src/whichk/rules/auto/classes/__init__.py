"""`auto` for categories: it counts latent classes, or says that there are none.

traits, valley and persistence measure; evidence turns that into probabilities; verdict and explanation put
them into words; mixed decides between a table's categories and its measures.
"""

from whichk.geometry.latent_classes.answers import SAMPLE_ROWS, Answers
from whichk.rules.auto.classes.mixed import Joined, join
from whichk.rules.auto.classes.verdict import read

__all__ = ["SAMPLE_ROWS", "Answers", "Joined", "join", "read"]
