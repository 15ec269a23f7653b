"""An optic disc, cut into a B-scan of the macula: no public scan with graded boundaries has one.

Images are normalised float32 B-scans. The first two boundaries are the ILM and RNFL-GCL, and the last is BM.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.augment.layers import bridged, stacked, warp, waves
from octviewer.core.arrays import Floats, Pixels, Rows
from octviewer.core.texture import below, quick_grain


@dataclass(frozen=True)
class Nerve:
    beyond_px: Floats
    """(A-scan,): how far each column lies outside the opening in BM; negative inside."""
    cup: Floats
    """(A-scan,) from 0 to 1"""
    cup_px: float
    rim_px: float
    seed: int


@dataclass(frozen=True)
class Disc:
    """Within the disc, every boundary but the ILM becomes unknown."""

    boundaries: ClassVar[int] = 4
    max_radius_px: float = setting(85.0, 20, 150)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Nerve:
        width, radius = image.shape[1], rng.uniform(18, self.max_radius_px)
        offset = np.arange(width) - rng.uniform(-0.5 * radius, width + 0.5 * radius)
        beyond = np.abs(offset) - radius
        wall = np.abs(offset - radius * rng.uniform(-0.2, 0.2)) / radius - rng.uniform(0.2, 0.7)
        cup = expit(-wall / rng.uniform(0.06, 0.2)) * expit(-beyond / 6)
        cup *= 1 + 0.08 * waves(rng, 1, width, (15, 60))[0]
        return Nerve(beyond, cup, radius * rng.uniform(0, 2.4), rng.uniform(-25, 45), int(rng.integers(2**32)))

    def apply(self, image: Pixels, rows: Rows, nerve: Nerve) -> tuple[Pixels, Rows]:
        rng, old, depth = np.random.default_rng(nerve.seed), bridged(rows), len(image)
        # Towards the opening the nerve fibres heap up, and the layers under them run out.
        thickness = np.diff(old, axis=0)
        lost = (
            thickness[1:-2] * np.exp(-((nerve.beyond_px.clip(0) / rng.uniform(10, 45)) ** 2)) * rng.uniform(0.7, 0.95)
        )
        thickness[1:-2] -= lost
        thickness[0] += (lost.sum(0) + nerve.rim_px * np.exp(-((nerve.beyond_px.clip(0) / 70) ** 2))).clip(0)
        new = stacked(old[-1], thickness)
        image = warp(image, old, new)
        rim, new[0] = new[0].copy(), new[0] + nerve.cup * nerve.cup_px

        rows_down = np.arange(depth, dtype=np.float32)[:, None]
        within = expit(-nerve.beyond_px / 1.5).astype(np.float32)
        fibres = (below(rim - 2, depth, 2) - below(new[1], depth, 5)).clip(0) * expit((80 - nerve.beyond_px) / 10)
        painted = np.maximum(fibres, within * below(rim - 2, depth, 2)).astype(np.float32)
        light = np.exp(-(((rows_down - new[0]).clip(0) / rng.uniform(45, 130)) ** rng.uniform(1, 2.5)))
        lamina = np.exp(-(((rows_down - np.maximum(new[0] + 25, new[-1] + rng.uniform(40, 90))) / 22) ** 2))
        tissue = rng.uniform(0.55, 1) * light + rng.uniform(0, 0.35) * lamina * nerve.cup.astype(np.float32)
        tissue *= 1 + rng.uniform(0, 0.15) * quick_grain(rng, image.shape, (6, 2))
        tissue *= 1 + rng.uniform(0, 0.3) * quick_grain(rng, (1, len(within)), (0, 3)) * (1 - light) * within
        tissue *= below(new[0], depth, 2)
        tissue += (0.03 + rng.uniform(0.02, 0.1) * tissue) * quick_grain(rng, image.shape, (0.6, 0.6))
        image += painted * (tissue.clip(0) - image)
        new[1:, nerve.beyond_px < 0] = np.nan
        new[1:] = np.maximum(new[1:], new[0])
        return image, np.where(np.isnan(rows), rows, new)

    def move(self, mask: Pixels, rows: Rows, nerve: Nerve) -> Pixels:
        """Fluid near a made-up disc is anyone's guess."""
        return np.where(nerve.beyond_px < 100, np.nan, mask)


AUGMENTATIONS.add("disc", Disc)
