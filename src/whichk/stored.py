"""Values as JSON holds them, and checks on those that are read back."""

from typing import Any

import numpy as np

FARTHEST = 1e300  # stands for an open end of a range, as JSON has no infinity


def plain(value: Any) -> Any:
    """The value as strict JSON holds it: no NumPy types, and None for NaN and infinity."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not np.isfinite(value) else value


def read_array(document: dict[str, Any], key: str, *shape: int | None, gaps: bool = False) -> np.ndarray:
    """An array of finite numbers in this shape, where None is any length. With `gaps`, null is NaN."""
    cells = np.array(document.get(key), dtype=object)
    require(cells.ndim == len(shape) and cells.size, key)
    require(all(wanted in (None, length) for wanted, length in zip(shape, cells.shape, strict=True)), key)
    require(set(map(type, cells.flat)) <= {int, float, type(None) if gaps else int}, key)
    array = cells.astype(np.float64)
    require(not np.isinf(array).any() and (gaps or not np.isnan(array).any()), key)
    return array


def read_indices(data: dict[str, Any], key: str, length: int | None, end: int) -> np.ndarray:
    """Saved whole numbers from 0 to below `end`."""
    values = read_array(data, key, length)
    require(((values >= 0) & (values < end) & (values % 1 == 0)).all(), key)
    return values.astype(np.int32)


def read_texts(document: dict[str, Any], key: str) -> tuple[str, ...]:
    texts = document.get(key)
    require(isinstance(texts, list) and all(isinstance(text, str) for text in texts), key)
    return tuple(document[key])


def require(holds: Any, key: str) -> None:
    if not holds:
        raise ValueError(f"{key!r} is missing or does not hold what it should")
