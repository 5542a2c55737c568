"""How many data sets of each family the networks of borders and of counts learn from."""

from functools import partial
from typing import NamedTuple

from training import false_gaps, recipes
from training import families as of
from training.parts import Odds


class Stream(NamedTuple):
    sets: int
    families: Odds
    least_range: int = 0


def _mixtures(recipe: recipes.Recipe) -> partial:
    return partial(of.mixture, recipe=recipe)


_FIELD = {of.mixture: 63, of.discrete_mixture: 3, of.single: 21, of.flawed_figure: 13}
_CORNERS = {
    _mixtures(recipes.RAGGED): 12,
    _mixtures(recipes.WITH_VARIANTS): 5,
    _mixtures(recipes.UNEQUAL): 13,
    _mixtures(recipes.CROWDED): 3,
    _mixtures(recipes.CLUTTERED): 22,
    _mixtures(recipes.SPECIES): 13,
    _mixtures(recipes.TOUCHING): 8,
    of.survey_table: 6,
    of.plateau: 4,
    of.continuum: 4,
    of.embeddings: 4,
    of.documents: 3,
    of.flawed_figure: 3,
}
_FEW_GROUPS = {of.mixture: 2, of.single: 2, of.flawed_figure: 3}
_FALSE_GAPS = {
    false_gaps.products: 4,
    false_gaps.heaps: 5,
    false_gaps.random_walks: 2,
    false_gaps.groups_with_heaps: 4,
    false_gaps.even_columns: 5,
    false_gaps.far_specks: 3,
}
STREAMS = (
    Stream(27_000, _FIELD),
    Stream(18_000, _CORNERS),
    # These two teach that a wide range is no reason for a large answer.
    Stream(500, _FEW_GROUPS, 110),
    Stream(100, _FEW_GROUPS, 220),
    Stream(1000, {of.documents: 2, of.embeddings: 1}),
    Stream(12_000, {_mixtures(recipes.STREWN): 3, _mixtures(recipes.SIBLINGS): 1}),
    Stream(1500, {of.patch: 1}),
    Stream(4600, _FALSE_GAPS),
    Stream(600, {false_gaps.shallow_valleys: 1}),
    Stream(1500, {false_gaps.handful: 1}),
    Stream(2400, {false_gaps.specks_in_large_data: 3, false_gaps.far_specks: 2, false_gaps.heaps: 3}),
)
