"""Augmentations that imitate other scanners and poor scans. Images are normalised float32 B-scans."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.core.arrays import Pixels, Rows
from octviewer.core.texture import quick_grain


@dataclass(frozen=True)
class Contrast:
    """Gamma, a gain that drifts from left to right, and a raised or sunken background."""

    max_gamma: float = setting(1.9, 1, 3)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> tuple[float, ...]:
        gain = rng.uniform(0.6, 1.2)
        left, right = (gain * rng.uniform(0.85, 1.15) for _ in range(2))
        return self.max_gamma ** rng.uniform(-1, 1), left, right, rng.uniform(-0.06, 0.1)

    def apply(self, image: Pixels, rows: Rows, parameters: tuple[float, ...]) -> tuple[Pixels, Rows]:
        gamma, left, right, offset = parameters
        gain = np.linspace(left, right, image.shape[1], dtype=np.float32)
        return (image.clip(0) ** gamma * gain + offset).clip(0), rows


@dataclass(frozen=True)
class Blur:
    """The smoothness of heavy frame averaging, or of a coarse scan that was enlarged."""

    max_axial_px: float = setting(1.0, 0.3, 4)
    max_lateral_px: float = setting(1.6, 0.3, 6)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> tuple[float, ...]:
        return tuple(rng.uniform(0.3, limit) for limit in (self.max_axial_px, self.max_lateral_px))

    def apply(self, image: Pixels, rows: Rows, sigma: tuple[float, ...]) -> tuple[Pixels, Rows]:
        return gaussian_filter(image, sigma, truncate=2.5), rows


@dataclass(frozen=True)
class Speckle:
    """The coarse speckle of a scanner that does not average frames."""

    max_strength: float = setting(0.18, 0.02, 0.5)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> tuple[float, ...]:
        strength, axial, lateral = rng.uniform((0.02, 0.3, 0.3), (self.max_strength, 1.0, 1.5)).tolist()
        return strength, axial, lateral, int(rng.integers(2**32))

    def apply(self, image: Pixels, rows: Rows, parameters: tuple[float, ...]) -> tuple[Pixels, Rows]:
        strength, axial, lateral, seed = parameters
        noise = quick_grain(np.random.default_rng(int(seed)), image.shape, (axial, lateral))
        return (image + strength * noise * (0.5 + 0.6 * image)).clip(0), rows


AUGMENTATIONS.add("contrast", Contrast)
AUGMENTATIONS.add("blur", Blur)
AUGMENTATIONS.add("speckle", Speckle)
