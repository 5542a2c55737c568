"""Rows with their clusters."""

from abc import ABC, abstractmethod
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner
from whichk.rows.parts import Parts


class Labelled(ABC):
    """In memory, the rows are labelled once for all that is asked of them."""

    _assigner: Assigner
    _run: Run

    @property
    @abstractmethod
    def _pairs(self) -> Parts:
        """Each part of encoded `Values`, with its labels."""

    @cached_property
    def labels(self) -> Any:
        return self._pairs.then(itemgetter(1)).labels(self._run)

    @cached_property
    def strength(self) -> Any:
        return self._membership.then(itemgetter(0)).labels(self._run, np.float64)

    @cached_property
    def outliers(self) -> Any:
        return self._membership.then(itemgetter(1)).labels(self._run, bool)

    @cached_property
    def _membership(self) -> Parts:
        return self._pairs.then(self._assigner.membership_of_part)
