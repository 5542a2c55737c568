"""The rows that the default rule examines, with copies merged and grid values jittered."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.ties import Untied
from whichk.kmeans.fits import Sample
from whichk.kmeans.projection import leading_directions

_DIRECTIONS = 8
_ONE_THREAD = 2**18  # multiplications; more would wake the threads of BLAS, which then spin against ours


@dataclass(frozen=True)
class CleanSample:
    rows: np.ndarray  # centred, in units of `unit`
    weights: np.ndarray  # their mean is 1
    source: np.ndarray  # the row of the sample that each came from
    leading: np.ndarray  # the rows along their first few principal directions
    unit: float
    blur: float  # the variance that was added to spread out ties, in the data's units
    n_distinct: int
    lattice_points: float  # how many rows evenly spaced columns allow; infinite if any is continuous

    @classmethod
    def of(cls, sample: Sample, most: int, random: np.random.Generator) -> "CleanSample":
        untied = Untied.of(sample.rows, sample.weights, sample.complete, most, random)
        rows, weights, blur = untied.rows, untied.weights, untied.blur
        weights = weights / weights.mean()
        rows = rows - np.einsum("i,ij->j", weights, rows) / len(rows)
        unit = float(np.sqrt(np.einsum("i,ij,ij->", weights, rows, rows) / len(rows))) or 1.0
        rows /= unit
        leading = _leading(rows, weights, random)
        return cls(
            rows, weights, untied.source, leading, unit, blur, untied.n_distinct, untied.lattice_points
        )

    @property
    def effective_rows(self) -> float:
        return float(len(self.weights) / np.mean(self.weights**2))


def _leading(rows: np.ndarray, weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if rows.shape[1] > 8 * _DIRECTIONS:
        rows = rows @ leading_directions(rows, weights, 2 * _DIRECTIONS, random)
    count = rows.size * rows.shape[1] // _ONE_THREAD + 1
    blocks = np.array_split(rows, count)
    weighted = np.array_split(rows * weights[:, None], count)
    _, axes = np.linalg.eigh(sum(block.T @ each for block, each in zip(blocks, weighted, strict=True)))
    leading = axes[:, ::-1][:, :_DIRECTIONS].copy()
    return np.concatenate([block @ leading for block in blocks])
