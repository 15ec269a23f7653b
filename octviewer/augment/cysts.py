"""Edema: the middle of the retina swells, and cysts form in it.

Images are normalised float32 B-scans. With Duke's eight boundaries, the cysts lie in the two nuclear layers.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.augment.layers import bridged, stacked, warp
from octviewer.core.arrays import Floats, Pixels, Rows
from octviewer.core.texture import quick_grain

_NUCLEAR_LAYERS = (2, 4)


@dataclass(frozen=True)
class Edema:
    swelling_px: Floats
    """(2, A-scan): of the inner and the outer nuclear layer."""
    darkness: float | None
    """The share of the tissue's light that a cyst keeps. None marks the cysts in a mask."""
    seed: int


@dataclass(frozen=True)
class Cysts:
    """Swell the nuclear layers, and hollow them out into cysts with thin walls between."""

    boundaries: ClassVar[int] = 8
    max_swelling_px: float = setting(45.0, 5, 120)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Edema:
        width = image.shape[1]
        dome = np.exp(-(((np.arange(width) - rng.uniform(0, width)) / rng.uniform(20, 90)) ** 2))
        heights = self.max_swelling_px * rng.random(2) ** 1.5 * (0.6, 1)
        return Edema(heights[:, None] * dome, rng.uniform(0.05, 0.55), int(rng.integers(2**32)))

    def apply(self, image: Pixels, rows: Rows, edema: Edema) -> tuple[Pixels, Rows]:
        rng, old, (depth, width) = np.random.default_rng(edema.seed), bridged(rows), image.shape
        thickness = np.diff(old, axis=0)
        thickness[_NUCLEAR_LAYERS, :] += edema.swelling_px
        new, hollow = stacked(old[-1], thickness), np.zeros(image.shape, np.float32)
        down, across = np.ogrid[:depth, :width]
        for layer, swelling in zip(_NUCLEAR_LAYERS, edema.swelling_px, strict=True):
            column = int(rng.integers(10))
            while column < width:
                half_height = (swelling[column] / 2 + 2) * rng.uniform(0.5, 1.1)
                half_width = max(half_height * rng.uniform(0.3, 0.9), 1.5)
                if swelling[column] > 2 and rng.random() < 0.75:
                    near = slice(max(int(column - 2 * half_width), 0), int(column + 2 * half_width))
                    centre = new[layer, near] + half_height + rng.uniform(1, 4)
                    reach = np.abs((across[:, near] - column) / half_width) ** 2.6
                    reach = (reach + np.abs((down - centre) / half_height) ** 2.2) ** 0.4
                    hollow[:, near] = np.maximum(hollow[:, near], (1 - reach) * half_width)
                column += int(2 * half_width + rng.uniform(1, 6))
        hollow = (hollow * (1 + 0.3 * quick_grain(rng, image.shape, (3, 2))) / rng.uniform(0.6, 1.5)).clip(0, 1)
        image = warp(image, old, new)
        if edema.darkness is None:
            image = np.maximum(image, hollow)
        else:
            inside = edema.darkness * 0.35 + rng.uniform(0.03, 0.07) * quick_grain(rng, image.shape, (0.6, 0.6))
            image += hollow * (inside.clip(0) - image)
        return image, np.where(np.isnan(rows), rows, new)

    def move(self, mask: Pixels, rows: Rows, edema: Edema) -> Pixels:
        return self.apply(mask, rows, replace(edema, darkness=None))[0]


AUGMENTATIONS.add("cysts", Cysts)
