"""Cluster colours. As k grows a cluster keeps its colour, and only the new one gets a new colour."""

import numpy as np

# Petroff (2021), "Accessible color sequences for data visualization", with the two greys moved last.
_HUES = (0x3F90DA, 0xFFA90E, 0xBD1F01, 0x832DB6, 0x92DADD, 0xA96B59, 0xE76300, 0xB9AC70, 0x717581, 0x94A4A2)
_SHADES = ((0, 0.0), (0, 0.4), (255, 0.35))  # as they are, then mixed with black, then with white


def colour(number: int) -> str:
    turn, place = divmod(number, len(_HUES))
    towards, amount = _SHADES[turn % len(_SHADES)]
    return "#" + bytes(round(c + amount * (towards - c)) for c in _HUES[place].to_bytes(3)).hex()


def inherited(numbers: list[int], shared: np.ndarray) -> list[int]:
    """Colour numbers at a larger k. `shared[i, j]` is the weight in both old cluster i and new cluster j."""
    heirs: dict[int, int] = {}
    unused = dict.fromkeys(range(shared.shape[1]))
    olds, news = np.nonzero(shared)
    order = np.argsort(-shared[olds, news], kind="stable")
    for old, new in zip(olds[order].tolist(), news[order].tolist(), strict=True):
        if new not in heirs and numbers[old] in unused:
            heirs[new] = numbers[old]
            del unused[numbers[old]]
    spare = iter(unused)
    return [heirs[new] if new in heirs else next(spare) for new in range(shared.shape[1])]
