"""Cluster colours. As k grows a cluster keeps its colour, and only the new one gets a new colour."""

from functools import cache

import numpy as np

# Petroff (2021), "Accessible color sequences for data visualization", with the two greys moved last.
_HUES = (0x3F90DA, 0xFFA90E, 0xBD1F01, 0x832DB6, 0x92DADD, 0xA96B59, 0xE76300, 0xB9AC70, 0x717581, 0x94A4A2)
_FEW, _COLOURS = 32, 256  # most pages need only the first few, and finding each takes time
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def colour(number: int) -> str:
    palette = _HUES if number < len(_HUES) else _further(_FEW if number < _FEW else _COLOURS)
    return f"#{palette[number % _COLOURS]:06x}"


@cache
def ink_on(background: str) -> str:
    """Black or white, whichever has more contrast with this colour."""
    return "#000" if _linear(np.array(int(background[1:], 16))) @ _LUMINANCE > 0.18 else "#fff"


@cache
def _further(count: int) -> list[int]:
    """Each next colour is the least like those before it, among those that show on white and on black."""
    candidates = np.r_[_HUES, 17 * np.indices((16, 16, 16)).reshape(3, -1).T @ [1 << 16, 1 << 8, 1]]
    linear = _linear(candidates)
    luminance = linear @ _LUMINANCE
    red, lightness, blue = np.cbrt([linear @ [0.43, 0.38, 0.19], luminance, linear @ [0.02, 0.11, 0.87]])
    places = np.column_stack([170 * lightness, 500 * (red - lightness), 200 * (lightness - blue)])
    # Those are CIELAB's axes, with more weight on lightness, which colour-blind readers see too.
    usable = (luminance > 0.08) & (luminance < 0.6) & (np.hypot(*places[:, 1:].T) < 85)
    gaps, chosen = np.where(usable, np.inf, 0), []
    for number in range(count):
        chosen.append(number if number < len(_HUES) else int(gaps.argmax()))
        gaps = np.minimum(gaps, ((places - places[chosen[-1]]) ** 2).sum(axis=1))
    return candidates[chosen].tolist()


def _linear(codes: np.ndarray) -> np.ndarray:
    channels = (codes[..., None] >> np.array([16, 8, 0]) & 255) / 255
    return np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)


def inherited(numbers: list[int], shared: np.ndarray) -> list[int]:
    """Colour numbers after a change. `shared[i, j]` is the weight in both old cluster i and new cluster j."""
    heirs: dict[int, int] = {}
    unused = dict.fromkeys(range(max(shared.shape[1], max(numbers) + 1)))
    olds, news = np.nonzero(shared)
    order = np.argsort(-shared[olds, news], kind="stable")
    for old, new in zip(olds[order].tolist(), news[order].tolist(), strict=True):
        if new not in heirs and numbers[old] in unused:
            heirs[new] = numbers[old]
            del unused[numbers[old]]
    spare = iter(unused)
    return [heirs[new] if new in heirs else next(spare) for new in range(shared.shape[1])]
