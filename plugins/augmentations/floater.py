"""The soft shadow that a floater or a cataract casts on part of a B-scan."""

from dataclasses import dataclass

import numpy as np

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.core.arrays import Pixels, Rows


@dataclass(frozen=True)
class Floater:
    max_darkness: float = setting(0.8, 0, 1)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> tuple[float, ...]:
        return rng.uniform(0, image.shape[1]), rng.uniform(15, 90), self.max_darkness * rng.uniform(0.4, 1)

    def apply(self, image: Pixels, rows: Rows, parameters: tuple[float, ...]) -> tuple[Pixels, Rows]:
        column, width, darkness = parameters
        return image * (1 - darkness * np.exp(-(((np.arange(image.shape[1]) - column) / width) ** 2))), rows


AUGMENTATIONS.add("floater", Floater)
