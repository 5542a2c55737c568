"""Sources of rows. k-means asks them only for a few rows at random, and for a task on every chunk."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from whichk.compute.threads import Run

Outcome = TypeVar("Outcome")
Task = Callable[["Chunk"], Outcome]
Merge = Callable[[Outcome, Outcome], Outcome]

LARGEST_VALUE = 1e140  # sums of squares of larger values overflow
_SMALL_ARRAY = 2**17  # values; smaller arrays all become float64, so that fewer kernels need compiling
_SMALL_MAP = 2**22  # values; a smaller memory map is used like any array
_CHUNK_BYTES = 2**24
_CHUNK_WORK = (2**22, 2**34)  # multiplications: enough to repay a thread, few enough to keep Ctrl-C prompt


@dataclass(frozen=True)
class Chunk:
    X: Any
    weights: np.ndarray | None = None
    start: int = 0  # the position of its first row in the source


class Rows(ABC):
    """A task compares each row of a chunk with `n_centers` centres. It may run in another process."""

    sparse = streamed = False

    def __init__(self, shape: tuple[int, ...], weighted: bool) -> None:
        self.n_rows, self.n_features = self.shape = shape
        self.weighted = weighted
        self.pools: dict[Any, Any] = {}  # samples and projections that have been made of these rows

    @abstractmethod
    def take(self, rows: np.ndarray | slice, run: Run) -> Chunk:
        """The rows with these rising numbers, or all for `slice(None)`."""

    @abstractmethod
    def map(self, task: Task[Outcome], run: Run, n_centers: int) -> Iterable[Outcome]:
        """The task's outcome for each chunk, in order."""

    def pilot(self, size: int, run: Run) -> Chunk:
        """Up to `size` rows drawn evenly from the whole source, or all rows in order if there are no more."""
        if self.n_rows <= size:
            return self.take(slice(None), run)
        return self.take(np.sort(run.random().choice(self.n_rows, size, replace=False)), run)

    def fold(self, task: Task[Outcome], merge: Merge[Outcome], run: Run, n_centers: int) -> Outcome:
        """The outcomes, merged in an order that never varies."""
        return reduce(merge, self.map(task, run, n_centers))

    def labels(self, task: Callable[[Chunk], np.ndarray], run: Run, n_centers: int) -> Any:
        """The labels that the task gives each chunk, end to end."""
        return np.concatenate(list(self.map(task, run, n_centers)))


class ArrayRows(Rows):
    """Rows in memory."""

    def __init__(self, X: Any, weights: Any = None) -> None:
        self.X = as_numbers(X)
        super().__init__(self.X.shape, weights is not None)
        self.weights = None if weights is None else as_weights(weights, self.n_rows)

    def take(self, rows: np.ndarray | slice, run: Run) -> Chunk:
        return self._take(rows)

    def map(self, task: Task[Outcome], run: Run, n_centers: int) -> Iterator[Outcome]:
        # The chunks do not depend on the number of threads, so neither does any rounding.
        work = self.n_rows * (self.n_features + 8) * (n_centers + 8)
        least, most = _CHUNK_WORK
        count = max(
            min(work // least, 2 + self.n_rows // 2**15 * 2, 8),
            work // most,
            self.X.nbytes // _CHUNK_BYTES,
            1,
        )
        size = -(-self.n_rows // (count + count % 2 * (count > 1)))
        starts, wave = range(0, self.n_rows, size), 8 * run.n_jobs
        for first in range(0, len(starts), wave):  # in waves, so that a fold holds few outcomes at once
            yield from run.map(
                lambda start: task(self._take(slice(start, start + size), start)),
                starts[first : first + wave],
            )

    def _take(self, index: Any, start: int = 0) -> Chunk:
        X = self.X[index] if isinstance(index, slice) else self.X.take(index, axis=0)
        return Chunk(X, None if self.weights is None else self.weights[index], start)


def unmasked(data: Any) -> np.ndarray:
    """The data as an array, with NaN wherever a mask hides a value."""
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biufO" and data.mask.any():
        return np.ma.filled(data.astype(np.float64), np.nan)
    return np.asarray(data)


def as_numbers(data: Any) -> np.ndarray:
    """A C-ordered float32 or float64 matrix, which is the input itself where that is large and suitable."""
    X = unmasked(data)
    check_numbers(X)
    single = X.size > _SMALL_ARRAY and np.can_cast(X.dtype, np.float32)
    try:
        return np.ascontiguousarray(X.reshape(len(X), -1), np.float32 if single else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The data must be numbers ({error}). choose_k takes tables with other columns."
        ) from None


def check_numbers(X: Any) -> None:
    """Refuse what is no matrix of real numbers, going only by its type and shape."""
    if X.dtype.kind not in "biufO":
        raise TypeError(
            f"The data must be real numbers, not {X.dtype}. choose_k takes tables with other columns."
        )
    if X.ndim not in (1, 2):
        raise ValueError(f"The data must be a table of rows and columns, but its shape is {X.shape}.")
    if 0 in X.shape:
        raise ValueError(f"The data is empty: its shape is {X.shape}.")


def is_sparse(data: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def is_dask(data: object) -> bool:
    return "dask" in sys.modules and sys.modules["dask"].is_dask_collection(data)


def is_streamed(data: object) -> bool:
    return is_dask(data) or (isinstance(data, np.memmap) and data.size > _SMALL_MAP)


def dense(rows: Any) -> np.ndarray:
    """A few rows as an array, sparse or not."""
    return rows.toarray() if is_sparse(rows) else rows


def stacked(parts: list[Any]) -> Any:
    return sys.modules["scipy.sparse"].vstack(parts) if is_sparse(parts[0]) else np.concatenate(parts)


def check_weight_count(shape: tuple[int, ...], n_rows: int) -> None:
    if shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {shape}; it needs one weight for each of {n_rows:,} rows.")


def as_weights(weights: Any, n_rows: int) -> np.ndarray:
    values = np.ascontiguousarray(unmasked(weights), np.float64)
    check_weight_count(values.shape, n_rows)
    check_weight_values(values)
    check_total_weight(values.sum())
    return values


def check_weight_values(weights: np.ndarray | None, start: int = 0) -> None:
    if weights is not None and len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
        bad = np.argmin(np.isfinite(weights) & (weights >= 0))
        raise ValueError(
            f"The weight of row {start + bad + 1} is {weights[bad]}. Weights must be finite and not negative."
        )


def check_total_weight(total: float) -> None:
    if not 0 < total < np.inf:
        raise ValueError("All weights are zero, or their sum overflows. Give some row a usable weight.")


def check_finite(chunk: Chunk) -> None:
    """Raise an error that names the first value which k-means cannot use, if there is one."""
    if is_sparse(chunk.X):  # checked by its source
        return
    if not (float(chunk.X.min()) > -LARGEST_VALUE and float(chunk.X.max()) < LARGEST_VALUE):
        row, column = np.argwhere(~(np.abs(chunk.X) < np.float64(LARGEST_VALUE)))[0]
        raise bad_value(chunk.X[row, column], chunk.start + row, column)


def bad_value(value: float, row: Any, column: Any) -> ValueError:
    place = f"row {row}, column {column} (counting from 0)"
    if np.isfinite(value):
        return ValueError(f"The value {value:g} in {place} is too large to square. Rescale the data.")
    name = "NaN" if np.isnan(value) else "infinity"
    return ValueError(f"The data holds {name} in {place}. Drop or fill in such values first.")


def kernel_input(array: np.ndarray) -> np.ndarray:
    """A read-only view: kernels cannot change the input, and compile once whether it is writable or not."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view
