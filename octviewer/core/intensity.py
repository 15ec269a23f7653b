"""Grey values that mean the same whatever the scanner."""

import numpy as np

from octviewer.core.arrays import Floats, Pixels


def without_wedges(image: Pixels) -> Pixels:
    """A B-scan with the white padding that registration leaves along its top and bottom made dark."""
    low, high = float(image.min()), float(image.max())
    white = image >= high - 0.02 * (high - low)
    if not white[[0, -1]].any():
        return image
    wedges = np.logical_and.accumulate(white) | np.logical_and.accumulate(white[::-1])[::-1]
    return np.where(wedges, image.min(), image)


def normalised(image: Pixels) -> Floats:
    """A B-scan as float32, with the background near 0 and the brightest layers near 1."""
    pixels = without_wedges(image).astype(np.float32)
    low, high = np.percentile(pixels[::2, ::4], (30, 99.5)).tolist()
    scaled: Floats = np.clip((pixels - low) / ((high - low) or 1), 0, 1.5)
    return scaled
