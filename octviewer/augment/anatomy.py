"""Augmentations that change the eye itself. They carry a model from maculae to the disc and to other scanners.

Images are normalised float32 B-scans. The first two boundaries are the ILM and RNFL-GCL.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.augment.layers import bridged, down_columns, stacked, warp, waves
from octviewer.core.arrays import Floats, Pixels, Rows
from octviewer.core.texture import below, quick_grain


@dataclass(frozen=True)
class Thickening:
    factors: Floats
    """(layer, A-scan)"""
    added_rnfl_px: Floats | None
    brightness: float
    seed: int


@dataclass(frozen=True)
class Thickness:
    """Change each layer's thickness smoothly. Some draws grow the RNFL and thin the rest, as near the disc."""

    boundaries: ClassVar[int] = 4
    spread: float = setting(0.45, 0, 1)
    disc_share: float = setting(0.45, 0, 1)
    max_rnfl_px: float = setting(80.0, 0, 150)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Thickening:
        layers, width = len(rows) - 1, image.shape[1]
        logs = self.spread * (waves(rng, layers, width, (60, 600)) + rng.uniform(-0.5, 0.5, (layers, 1)))
        logs[-2:] *= 0.4  # the outer bands vary little between eyes
        added = None
        if rng.random() < self.disc_share:
            added = self.max_rnfl_px * rng.random() ** 1.5 * (0.6 + 0.4 * waves(rng, 1, width, (80, 500))[0])
            added += 2 * waves(rng, 1, width, (12, 50))[0].clip(0)
            logs[1:-2] -= rng.uniform(0, 0.55) * rng.uniform(0.5, 1.3, (layers - 3, 1))
        return Thickening(np.exp(logs), added, rng.uniform(0.5, 1.05), int(rng.integers(2**32)))

    def apply(self, image: Pixels, rows: Rows, draw: Thickening) -> tuple[Pixels, Rows]:
        old = bridged(rows)
        thickness = np.diff(old, axis=0) * draw.factors
        if draw.added_rnfl_px is not None:
            thickness[0] += draw.added_rnfl_px
        new = stacked(old[-1], thickness)
        image = warp(image, old, new)
        if draw.added_rnfl_px is not None:  # stretched speckle would give the RNFL away, so it is painted afresh
            rng, depth = np.random.default_rng(draw.seed), len(image)
            texture = 1 + rng.uniform(0.03, 0.14) * quick_grain(rng, image.shape, (rng.uniform(0.4, 1.0),) * 2)
            texture += rng.uniform(0, 0.08) * quick_grain(rng, image.shape, (4, 1.5))
            fading = 1 - rng.uniform(0, 0.3) * below((new[0] + new[1]) / 2, depth, 40)
            inside = below(new[0], depth, 2) - below(new[1], depth, rng.uniform(2, 7))
            image += inside.clip(0) * (draw.brightness * texture * fading - image)
        return image, np.where(np.isnan(rows), rows, new)

    def move(self, mask: Pixels, rows: Rows, draw: Thickening) -> Pixels:
        return self.apply(mask, rows, replace(draw, brightness=0))[0]


@dataclass(frozen=True)
class Reflectivity:
    """Make each layer and the choroid brighter or darker. The gain has no edge that could give a boundary away."""

    boundaries: ClassVar[int] = 2
    spread: float = setting(0.3, 0, 1)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Floats:
        gains: Floats = np.exp(self.spread * rng.uniform(-1, 1, len(rows)) * np.append(np.ones(len(rows) - 1), 2))
        return gains

    def apply(self, image: Pixels, rows: Rows, gains: Floats) -> tuple[Pixels, Rows]:
        edges = bridged(rows)
        centres = np.vstack([(edges[:-1] + edges[1:]) / 2, edges[-1] + 25])
        return image * down_columns(centres, np.broadcast_to(gains[:, None], centres.shape), len(image)), rows


@dataclass(frozen=True)
class Vessels:
    """Add vessels under the ILM, each with its shadow."""

    boundaries: ClassVar[int] = 2
    max_count: int = setting(4, 1, 20)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Floats:
        """(vessel, 5): column, half width, share of the way down the RNFL, brightness, light let through."""
        low, high = (0, 1.5, 0.3, 0.4, 0.15), (image.shape[1] - 1, 7, 1, 0.95, 0.75)
        return rng.uniform(low, high, (rng.integers(1, self.max_count + 1), 5))

    def apply(self, image: Pixels, rows: Rows, vessels: Floats) -> tuple[Pixels, Rows]:
        image, (ilm, rnfl) = image.copy(), bridged(rows[:2] if np.isfinite(rows[:2]).any() else rows)[:2]
        depths = np.arange(len(image))[:, None]
        for column, half_width, share, brightness, light in vessels:
            x, half_height = int(column), 2 * half_width
            near = np.arange(max(x - 12, 0), min(x + 13, image.shape[1]))
            centre = max(ilm[x] + share * (rnfl[x] - ilm[x]), ilm[near].max() + half_height)
            across = (near - column) / half_width
            body = np.exp(-((across**2 + ((depths - centre) / half_height) ** 2) ** 2))
            shadow = np.exp(-(across**4)) * ((depths - centre) / half_height).clip(0, 1)
            strip = image[:, near]
            image[:, near] = (strip + 0.7 * body * (brightness - strip)) * (1 - (1 - light) * shadow)
        return image, rows


AUGMENTATIONS.add("thickness", Thickness)
AUGMENTATIONS.add("reflectivity", Reflectivity)
AUGMENTATIONS.add("vessels", Vessels)
