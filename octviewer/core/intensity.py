"""Grey values that mean the same whatever the scanner."""

import numpy as np

from octviewer.core.arrays import Floats, Pixels

_LINEAR_BELOW = 0.3


def without_wedges(image: Pixels) -> Pixels:
    """A B-scan with the white padding that registration leaves along its top and bottom made dark."""
    low, high = float(image.min()), float(image.max())
    white = image >= high - 0.02 * (high - low)
    if not white[[0, -1]].any():
        return image
    rows = np.arange(len(image), dtype=np.int32)[:, None]
    first, last = (np.where(white.all(0), len(image), end.argmin(0)).astype(np.int32) for end in (white, white[::-1]))
    return np.where((rows < first) | (rows >= len(image) - last), image.min(), image)


def normalised(image: Pixels) -> Floats:
    """A B-scan as float32, with the background near 0 and the brightest layers near 1.

    In linear intensity a few bright points dwarf the rest. Such a scan gets the fourth root, as on a display.
    """
    pixels = without_wedges(image).astype(np.float32)
    sample = np.sort(pixels[::2, ::4], axis=None)
    low, middle, high = sample[(np.array([0.3, 0.95, 0.995]) * len(sample)).astype(int)].tolist()
    if middle - low < _LINEAR_BELOW * (high - low):
        floor = float(sample[0])
        pixels = np.sqrt(np.sqrt((pixels - floor).clip(0)))
        low, high = (low - floor) ** 0.25, (high - floor) ** 0.25
    pixels -= low
    pixels *= 1 / ((high - low) or 1)
    return pixels.clip(0, 1.5, out=pixels)
