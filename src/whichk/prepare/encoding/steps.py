"""The steps that an `Encoder` applies to measures. Each takes rows with NaN in their gaps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, ClassVar

import numpy as np

from whichk.rows.base import is_sparse
from whichk.stored import FARTHEST, read_array, require

EARTH_RADIUS = 6371.0
Range = tuple[float, float]  # both ends included


def within(values: np.ndarray, ranges: Iterable[tuple[Any, Any]]) -> np.ndarray:
    """Whether each value lies in any of the ranges."""
    found = np.zeros(values.shape, bool)
    for low, high in ranges:
        found |= (values >= low) & (values <= high)
    return found


class Step(ABC):
    """A dataclass whose fields are what a model file holds of it."""

    kind: ClassVar[str]  # its name there

    @abstractmethod
    def apply(self, rows: Any) -> Any:
        """The rows after this step. Those given are left as they are."""

    def restore(self, points: np.ndarray) -> np.ndarray:
        """Points in the units that the step was given, as far as it can be undone."""
        return points

    def width(self, given: int) -> int:
        """The number of columns that it gives."""
        return given

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> "Step":
        """The step as a model file holds it, for rows of this width. Raises ValueError if it is damaged."""
        return cls()


@dataclass(frozen=True, eq=False)
class Blank(Step):
    """A code such as -999 that stands for "missing" becomes a gap. A code is a range, often of one number."""

    kind = "blank"
    lows: np.ndarray  # [code, column]; NaN where a column has no more
    highs: np.ndarray

    @classmethod
    def of(cls, codes: Sequence[Sequence[Range]]) -> "Blank":
        """From the ranges of each column."""
        ends = np.array(list(zip_longest(*codes, fillvalue=(np.nan, np.nan)))).clip(-FARTHEST, FARTHEST)
        return cls(ends[..., 0], ends[..., 1])

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        lows = read_array(document, "lows", None, width, gaps=True)
        return cls(lows, read_array(document, "highs", *lows.shape, gaps=True))

    def ranges(self, column: int) -> list[Range]:
        ends = zip(self.lows[:, column].tolist(), self.highs[:, column].tolist(), strict=True)
        return [(low, high) for low, high in ends if not np.isnan(low)]

    def apply(self, rows: np.ndarray) -> np.ndarray:
        codes = within(rows, zip(self.lows, self.highs, strict=True))
        return np.where(codes, np.nan, rows) if codes.any() else rows


@dataclass(frozen=True, eq=False)
class Log(Step):
    """x becomes log(x + offset), except where the offset is NaN."""

    kind = "log"
    offsets: np.ndarray

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        offsets = read_array(document, "offsets", width, gaps=True)
        require(not (offsets <= 0).any(), "offsets")
        return cls(offsets)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        logged, rows = ~np.isnan(self.offsets), rows.astype(np.float64)
        rows[:, logged] = np.log(np.maximum(rows[:, logged], 0) + self.offsets[logged])
        return rows

    def restore(self, points: np.ndarray) -> np.ndarray:
        logged, points = ~np.isnan(self.offsets), points.copy()
        points[:, logged] = np.exp(points[:, logged]) - self.offsets[logged]
        return points


@dataclass(frozen=True, eq=False)
class Standardise(Step):
    kind = "standardise"
    means: np.ndarray
    scales: np.ndarray

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        means, scales = (read_array(document, key, width) for key in ("means", "scales"))
        require((scales >= np.finfo(float).tiny).all(), "scales")
        return cls(means, scales)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.means) / self.scales

    def restore(self, points: np.ndarray) -> np.ndarray:
        return points * self.scales + self.means


@dataclass(frozen=True, eq=False)
class Weigh(Step):
    """Each column is multiplied by the weight that the plan gives it."""

    kind = "weigh"
    factors: np.ndarray

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        factors = read_array(document, "factors", width)
        require((factors >= np.finfo(float).tiny).all(), "factors")
        return cls(factors)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return rows * self.factors

    def restore(self, points: np.ndarray) -> np.ndarray:
        return points / self.factors


@dataclass(frozen=True, eq=False)
class UnitLength(Step):
    """Each row gets length one, for cosine distance. A row of zeros has no direction, and stays as it is."""

    kind = "unit_length"

    def apply(self, rows: Any) -> Any:
        if is_sparse(rows):
            rows = rows.tocsr().astype(np.result_type(rows.dtype, np.float32), copy=True)
            lengths = np.sqrt(np.asarray(rows.multiply(rows).sum(axis=1)).ravel())
            rows.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(rows.indptr))
            return rows
        peaks = np.fmax.reduce(np.abs(rows), axis=1, keepdims=True)  # so that the squares stay in range
        rows = rows / np.where((peaks > 0) & (peaks < np.inf), peaks, 1)
        lengths = np.sqrt(np.nansum(rows**2, axis=1, keepdims=True))
        return rows / np.where((lengths > 0) & (lengths < np.inf), lengths, 1)


@dataclass(frozen=True, eq=False)
class CenterRows(Step):
    """Each row loses its own mean. Scaled to length one, rows then differ by their correlation alone."""

    kind = "center_rows"

    def apply(self, rows: np.ndarray) -> np.ndarray:
        counts = (~np.isnan(rows)).sum(axis=1, keepdims=True, dtype=rows.dtype)
        return rows - np.nansum(rows, axis=1, keepdims=True) / counts.clip(1)


@dataclass(frozen=True, eq=False)
class Globe(Step):
    """A latitude and a longitude in degrees become three last columns: a point in space, in kilometres."""

    kind = "globe"
    latitude: int
    longitude: int

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        pair: list[Any] = [document.get("latitude"), document.get("longitude")]
        require(all(type(each) is int and 0 <= each < width for each in pair), "latitude")
        require(pair[0] != pair[1], "latitude")
        return cls(*pair)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        if (np.abs(rows[:, self.latitude]) > 90).any() or (np.abs(rows[:, self.longitude]) > 360).any():
            raise ValueError(
                "A latitude must lie from -90 to 90 degrees, and a longitude from -360 to 360. Are "
                "they swapped?"
            )
        north, east = np.radians(rows[:, [self.latitude, self.longitude]].T, dtype=np.float64)
        point = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north) + 0 * east]
        return np.column_stack(
            [np.delete(rows, [self.latitude, self.longitude], axis=1), EARTH_RADIUS * np.transpose(point)]
        )

    def restore(self, points: np.ndarray) -> np.ndarray:
        (x, y, z), restored = points[:, -3:].T, np.empty((len(points), points.shape[1] - 1))
        restored[:, np.delete(np.arange(restored.shape[1]), [self.latitude, self.longitude])] = points[:, :-3]
        restored[:, self.latitude], restored[:, self.longitude] = np.degrees(
            [np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]
        )
        return restored

    def width(self, given: int) -> int:
        return given + 1


@dataclass(frozen=True, eq=False)
class KeepColumns(Step):
    """The columns of an array that hold its clusters, or those of a sparse matrix that are used at all."""

    kind = "keep_columns"
    columns: np.ndarray
    among: int
    means: np.ndarray | None = None  # of every column, which stand in for the others; None if it is sparse

    @classmethod
    def from_dict(cls, document: dict[str, Any], width: int) -> Step:
        columns = read_array(document, "columns", None).astype(np.int64)
        require(columns[0] >= 0 and columns[-1] < width and (np.diff(columns) > 0).all(), "columns")
        return cls(
            columns, width, None if document.get("means") is None else read_array(document, "means", width)
        )

    def apply(self, rows: Any) -> Any:
        return rows[:, self.columns]

    def restore(self, points: np.ndarray) -> np.ndarray:
        restored = np.tile(np.zeros(self.among) if self.means is None else self.means, (len(points), 1))
        restored[:, self.columns] = points
        return restored

    def width(self, given: int) -> int:
        return len(self.columns)


STEPS: dict[str, type[Step]] = {
    each.kind: each for each in (Blank, Log, Standardise, Weigh, CenterRows, UnitLength, Globe, KeepColumns)
}
