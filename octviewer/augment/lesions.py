"""What collects under the retina or under the RPE, and lifts all that is above it.

Images are normalised float32 B-scans. The last two boundaries are OS-RPE and BM.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.augment.layers import bridged, warp, waves
from octviewer.core.arrays import Floats, Pixels, Rows
from octviewer.core.texture import below, quick_grain


@dataclass(frozen=True)
class Lesion:
    height_px: Floats
    """(A-scan,)"""
    under_rpe: bool
    brightness: float
    mottle: float
    seed: int

    @property
    def is_fluid(self) -> bool:
        return self.brightness < 0.15 and not self.under_rpe


@dataclass(frozen=True)
class Lesions:
    """Drusen, a detachment of the RPE, subretinal fluid, or bright subretinal material."""

    boundaries: ClassVar[int] = 4
    max_height_px: float = setting(55.0, 8, 120)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Lesion:
        width, drusen = image.shape[1], rng.random() < 0.45
        low, high = ((0, 5, 3), (width, 20, 16)) if drusen else ((0, 20, 6), (width, 130, self.max_height_px))
        centre, half_width, height = rng.uniform(low, high, (rng.integers(1, 7) if drusen else 1, 3)).T[..., None]
        domes = np.minimum(height, half_width) * (1 - ((np.arange(width) - centre) / half_width) ** 2).clip(0) ** 1.5
        lumpy = 1 + rng.uniform(0, 0.5) * waves(rng, 1, width, (18, 70))[0]
        brightness = rng.uniform(0.25, 0.65) if drusen or rng.random() < 0.5 else rng.uniform(0, 0.15)
        under_rpe = drusen or rng.random() < 0.55
        return Lesion(domes.max(0) * lumpy, under_rpe, brightness, rng.uniform(0.03, 0.08), int(rng.integers(2**32)))

    def apply(self, image: Pixels, rows: Rows, lesion: Lesion) -> tuple[Pixels, Rows]:
        edges, depth, height = bridged(rows), len(image), lesion.height_px
        stay = 1 if lesion.under_rpe else 2
        floor = edges[-stay] - 1
        above = np.minimum(edges[:-stay], floor - 0.5)
        # The outer retina is pressed thin, so the surface rises less, and more smoothly, than the lesion.
        squeezed = np.minimum(height, 0.2 * (floor - above[0]))
        lifts = height - squeezed * ((floor - 30 - above) / 25).clip(0, 1)
        new = np.vstack([above - lifts, floor - height - 0.25, floor])
        image = warp(image, np.vstack([above, floor - 0.25, floor]), np.maximum.accumulate(new))
        rng = np.random.default_rng(lesion.seed)
        texture = quick_grain(rng, image.shape, (0.6, 0.6)) + 2 * lesion.brightness * quick_grain(
            rng, image.shape, (2, 3)
        )
        inside = (below(floor - height, depth, 3) - below(floor, depth, 2)).clip(0) * height.clip(0, 1)
        image += inside * ((lesion.brightness + lesion.mottle * texture).clip(0) - image)
        if lesion.under_rpe:  # BM is a faint line, and the choroid lies in the lesion's shadow
            image *= 1 - below(floor - 1, depth, 3) * (rng.uniform(0, 0.6) * (height / 20).clip(0, 1)).astype(
                np.float32
            )
        moved = np.vstack([np.maximum.accumulate(above - lifts), edges[-stay:]]).astype(np.float32)
        return image, np.where(np.isnan(rows), rows, moved)

    def move(self, mask: Pixels, rows: Rows, lesion: Lesion) -> Pixels:
        return self.apply(mask, rows, replace(lesion, brightness=float(lesion.is_fluid), mottle=0))[0]


AUGMENTATIONS.add("lesions", Lesions)
