"""Grey values that mean the same whatever the scanner."""

import itertools
import math

import numpy as np

from octviewer.core.arrays import Floats, Pixels

_LINEAR_BELOW = 0.35
"""How far the 95th percentile lies from the 30th to the 99.5th: up to 0.32 in linear scans, from 0.44 in displayed."""


def without_wedges(image: Pixels) -> Pixels:
    """A B-scan with the white padding that registration leaves along its edges made dark."""
    low, high = image.min(), image.max()
    least = float(high) - 0.02 * (float(high) - float(low))
    white = image >= (least if image.dtype.kind == "f" else math.ceil(least))  # whole numbers compare as they are
    sides = white[:, [0, -1]].mean(0) > 0.2  # less may be a bright layer that reaches the side
    if not (white[[0, -1]].any() or sides.any()):
        return image
    image = image.copy()
    edges = [(image, white), (image[::-1], white[::-1]), (image.T, white.T), (image.T[::-1], white.T[::-1])]
    for pixels, padded in itertools.compress(edges, (True, True, *sides)):
        reach = int(np.append((padded & padded[0]).any(1), False).argmin())
        run = padded[:reach]
        for span in 2 ** np.arange(reach.bit_length()):  # a running AND, many times as quick as `accumulate`
            run = np.concatenate([run[:span], run[span:] & run[:-span]])
        np.copyto(pixels[:reach], low, where=run)
    return image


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
