"""Arrays as kernels want them."""

import math
from ctypes import addressof, c_char
from typing import Any

import numpy as np

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: Any = np.float64, make: Any = np.zeros) -> np.ndarray:
    """An array that starts on a cache line. NumPy's do not, so each load of lanes would straddle two."""
    room = make(math.prod(shape) + _CACHE_LINE // 4, dtype)
    return np.ndarray(shape, dtype, room, -addressof(c_char.from_buffer(room)) % _CACHE_LINE)
