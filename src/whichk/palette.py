"""An image in few colours: k-means on its colours, with k from an error budget or from the elbow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from whichk.elbow import find_elbow
from whichk.io.output import PathLike, atomically, check_output, expanded
from whichk.kmeans.fits import Sweep
from whichk.kmeans.nearest import nearest
from whichk.sweeps import sweep

BUDGET = 2.0
MOST_COLOURS = 256
FORMATS = {".png": "PNG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF"}
_FLAT = 16  # an image of so few colours is a drawing, in which the rarest may matter most
_ROUNDING = 0.3  # about one step of an 8-bit channel
_STAGES = (32, 64, 128, 256)  # the sweep goes no further than it must
# PNG layouts whose transparent colour Pillow does not scale with the pixels, and what it multiplies those by.
_KEYED = {"L;2": 85, "L;4": 17, "I;16B": 1, "RGB;16B": 1}

# Oklab (Ottosson 2020), in which equal distances look about equally different.
_RGB_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_CONES_TO_LAB = 100 * np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


@dataclass(frozen=True)
class Palette:
    colours: np.ndarray  # (k, 3) sRGB bytes, commonest first
    shares: np.ndarray  # of the visible pixels
    error: float  # the root mean square distance from a pixel to its colour, where black to white is 100
    reason: str
    notes: tuple[str, ...]
    image: Image.Image

    @property
    def codes(self) -> list[str]:
        return ["#" + colour.tobytes().hex() for colour in self.colours]


def quantise(
    path: PathLike,
    *,
    k: int | None = None,
    budget: float | None = None,
    elbow: bool = False,
    k_max: int = MOST_COLOURS,
    seed: int = 0,
) -> Palette:
    """With `k` colours, or as many as the `elbow` says, or else the fewest whose error is within `budget`."""
    if (k is not None) + (budget is not None) + elbow > 1:
        raise ValueError("-k, --error and --elbow each choose the number of colours. Give one of them.")
    if budget is not None and not budget >= 0:
        raise ValueError(f"--error must be a number from 0 up, not {budget}.")
    pixels, profile, notes = _read(expanded(path))
    alpha = pixels[..., 3]
    colours, weights, places = _distinct(pixels)
    if not len(colours):
        raise ValueError(f"{path} is wholly transparent, so it has no colours. Choose another image.")
    points = to_oklab(colours)
    if len(colours) <= (k or (min(_FLAT, k_max) if budget is None and not elbow else 1)):
        chosen, reason = colours, "The image has no more than these."
    else:
        centers, reason = _centers(points, weights, k, budget, elbow, min(k_max, len(colours)), seed)
        chosen = np.unique(from_oklab(centers), axis=0)
    labels, costs = nearest(points, to_oklab(chosen))
    shares = np.bincount(labels, weights, len(chosen)) / weights.sum()
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    ranks = np.zeros(len(chosen), np.uint8)
    ranks[order] = np.arange(len(order))
    image = _painted(ranks[labels][places], chosen[order], alpha)
    image.info["icc_profile"] = profile
    error = float(np.sqrt(np.average(costs, weights=weights)))
    return Palette(chosen[order], shares[order], error, reason, notes, image)


def check_image_output(path: PathLike, inputs: list[Path]) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise ValueError(
            f"Cannot write {path}: use .png, .webp or .tiff, which keep colours and opacity exactly."
        )
    check_output(path, inputs)


def write(palette: Palette, path: PathLike, inputs: list[Path]) -> None:
    """To a path that `check_image_output` has passed."""
    image, kind = palette.image, FORMATS[Path(path).suffix.lower()]
    if kind != "PNG" and image.has_transparency_data:
        image = image.convert("RGBA")
    with atomically(path, inputs) as draft:
        image.save(draft, kind, lossless=True, icc_profile=image.info["icc_profile"])


def to_oklab(colours: np.ndarray) -> np.ndarray:
    levels = np.arange(256) / 255
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return np.cbrt(light[colours] @ _RGB_TO_CONES.T) @ _CONES_TO_LAB.T


def from_oklab(points: np.ndarray) -> np.ndarray:
    light = np.linalg.solve(_RGB_TO_CONES, np.linalg.solve(_CONES_TO_LAB, points.T) ** 3).T.clip(0, 1)
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * levels).astype(np.uint8)


def _read(path: Path) -> tuple[np.ndarray, bytes | None, tuple[str, ...]]:
    """Upright RGBA pixels, the colour profile that still applies to them, and notes."""
    try:
        with Image.open(path) as opened:
            notes = ("Used the first frame only.",) if getattr(opened, "is_animated", False) else ()
            layout = opened.tile[0].args if opened.format == "PNG" and opened.tile else None
            image = ImageOps.exif_transpose(opened)
            # Pillow holds a PGM of over 8 bits in 32, scaled to 16.
            deep = image.mode.startswith("I;16") or (opened.format, image.mode) == ("PPM", "I")
        keyed = _keyed_out(path, image, layout) if layout in _KEYED and "transparency" in image.info else None
    except Image.UnidentifiedImageError:
        raise ValueError(f"{path} is not an image. Give a PNG, JPEG, WebP, GIF, TIFF or BMP file.") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{path} has more pixels than Pillow will read. Scale it down.") from None
    except (OSError, ValueError, TypeError, SyntaxError) as error:  # Pillow's readers raise all of these
        if cause := getattr(error, "strerror", None):
            raise ValueError(f"Cannot read {path}: {cause}. Check the path.") from None
        raise ValueError(f"{path} is cut short or damaged ({error}). Fetch it again.") from None
    if deep:  # Pillow would clip these to 255
        image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    if image.mode in ("I", "F"):
        raise ValueError(
            f"{path} holds signed or 32-bit measurements, not colours. Save it with 8 or 16 bits a channel."
        )
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
    pixels = np.array(image.convert("RGBA"))
    if keyed is not None:
        pixels[..., 3] = np.where(keyed, 0, 255)
    return pixels, profile, notes


def _keyed_out(path: Path, image: Image.Image, layout: Any) -> np.ndarray:
    """Which pixels of a PNG have the colour that it names as transparent, at the file's own depth."""
    samples = np.atleast_3d(np.asarray(image)) // _KEYED[layout]
    if layout == "RGB;16B":  # Pillow keeps the high bytes; in the other byte order it keeps the low ones
        with Image.open(path) as again:
            again.tile = [again.tile[0]._replace(args="RGB;16L")]
            samples = samples.astype(np.uint16) << 8 | np.asarray(ImageOps.exif_transpose(again))
    return np.all(samples == image.info["transparency"], axis=2)


def _distinct(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The visible colours, the summed opacity of each, and each pixel's place among them."""
    codes = pixels.view("<u4")[..., 0] & 0xFFFFFF
    opacity = np.bincount(codes.ravel(), pixels[..., 3].ravel())
    present = np.flatnonzero(opacity)
    places = np.zeros(len(opacity), np.int32)
    places[present] = np.arange(len(present))
    return present.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3], opacity[present] / 255, places[codes]


def _centers(
    points: np.ndarray,
    weights: np.ndarray,
    k: int | None,
    budget: float | None,
    elbow: bool,
    k_max: int,
    seed: int,
) -> tuple[np.ndarray, str]:
    if k is not None:
        return sweep(points, ks=[k], sample_weight=weights, random_state=seed).centers(k), "As asked."
    fits = sweep(points, min(_STAGES[0], k_max), sample_weight=weights, random_state=seed)
    if elbow:
        # On a plain scale, light against dark dwarfs all else, and every photograph bends at two colours.
        curve = np.log(_errors(fits) + _ROUNDING)
        found = find_elbow(fits.ks, curve, "chord", "convex_decreasing").x if len(curve) > 2 else None
        if found is not None:
            return fits.centers(int(found)), "The elbow of the error curve."
        return fits.centers(int(fits.ks[-1])), "The error curve has no elbow, so this is its end."
    budget = BUDGET if budget is None else budget
    allowed = np.sqrt(max(budget**2 - (_ROUNDING / 2) ** 2, 0))  # leaves room to round the centres to bytes
    for stage in _STAGES:
        fits = fits.extend(min(stage, k_max))
        if len(within := fits.ks[_errors(fits) <= allowed]):
            return fits.centers(int(within[0])), f"The fewest that keep the error within {budget:g}."
    return fits.centers(k_max), f"The most allowed, which does not bring the error within {budget:g}."


def _errors(fits: Sweep) -> np.ndarray:
    return np.sqrt(fits.inertia / fits.total_weight)


def _painted(indices: np.ndarray, colours: np.ndarray, alpha: np.ndarray) -> Image.Image:
    """An indexed image where its colours and opacities make at most 256 pairs, and else RGBA."""
    pairs = np.where(alpha > 0, indices, 0).astype(np.uint16) << 8 | alpha
    present = np.flatnonzero(np.bincount(pairs.ravel()))
    table = np.zeros((1 << 16, 4), np.uint8)
    table[present] = np.column_stack([colours[present >> 8], present & 255])
    if len(present) > 256:
        return Image.fromarray(table[pairs])
    slots = np.zeros(1 << 16, np.uint8)
    slots[present] = np.arange(len(present))
    image = Image.fromarray(slots[pairs])
    image.putpalette(table[present, :3].tobytes())
    if alpha.min() < 255:
        image.info["transparency"] = table[present, 3].tobytes()
    return image
