"""The coordinates and the precision in which kernels see rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# float32 distances carry an error of about 1e-7 of the squared distance from the origin. Past this ratio of
# total to remaining inertia, that error would show beside the size of a cluster.
SINGLE_PRECISION_LIMIT = 2e4


@dataclass(frozen=True)
class Frame:
    origin: np.ndarray
    scale: float  # a power of two, so that scaling loses nothing
    dtype: Any

    @classmethod
    def around(cls, rows: np.ndarray, dtype: Any) -> "Frame":
        """Centre and scale finite rows. float64 serves lopsided data, where only the median is central."""
        few = rows[:: max(1, len(rows) // 256)]
        origin = few.mean(axis=0, dtype=np.float64) if dtype == np.float32 else np.median(few, axis=0)
        # Columns of any offset may be narrow, so the extent is taken after centring.
        rows = np.asfortranarray(rows) if rows.shape[1] < 32 else rows  # NumPy is slow across short rows
        extent = np.abs([rows.min(axis=0) - origin, rows.max(axis=0) - origin]).max()
        return cls(origin.astype(np.float64), 2.0 ** -int(np.clip(np.frexp(extent)[1], -500, 500)), dtype)

    @classmethod
    def exact(cls, n_features: int) -> "Frame":
        return cls(np.zeros(n_features), 1.0, np.float64)

    def enter(self, rows: np.ndarray) -> np.ndarray:
        entered = rows - self.origin
        entered *= self.scale
        return entered

    def enter_single(self, rows: np.ndarray) -> np.ndarray:
        """The same in float32. Rows that are float32 already are spared a copy of twice their size."""
        if rows.dtype != np.float32 or not 2.0**-100 < self.scale < 2.0**100:
            return self.enter(rows).astype(np.float32)
        entered = rows - self.origin.astype(np.float32)
        entered *= self.scale
        return entered

    def leave(self, rows: np.ndarray) -> np.ndarray:
        return rows / self.scale + self.origin


def single_precision_suffices(total_inertia: float, least_inertia: float) -> bool:
    return bool(total_inertia <= SINGLE_PRECISION_LIMIT * least_inertia)
