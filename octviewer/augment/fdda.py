"""Formula-driven data augmentation: each column moves vertically by a polynomial of its position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from octviewer.augment import AUGMENTATIONS
from octviewer.core.arrays import Indices, Pixels, Rows


def column_shifts(coefficients: Sequence[float], width: int) -> Indices:
    """Whole pixels that each column moves up: equation 4 about the centre column, rounded as in equation 5."""
    offsets = np.arange(width, dtype=float) - width // 2
    shifts = sum((a * offsets**order for order, a in enumerate(coefficients)), np.zeros(width))
    return np.floor(shifts + 0.5).astype(np.intp)


def fdda(image: Pixels, rows: Rows, coefficients: Sequence[float]) -> tuple[Pixels, Rows]:
    """Shift a B-scan or a volume, and its rows, by a0 + a1 x + a2 x^2 + ... with x from the centre column.

    Vacated pixels are zero. A row follows its pixel even out of the frame.
    """
    image, rows = np.asarray(image), np.asarray(rows, np.float32)
    depth, width = image.shape[-2:]
    shifts = column_shifts(coefficients, width)
    shifted = np.zeros_like(image)
    starts = [0, *np.flatnonzero(np.diff(shifts)) + 1]
    for start, stop in zip(starts, [*starts[1:], width], strict=True):  # columns with one shift move as a block
        shift = shifts[start]
        top, bottom = max(-shift, 0), min(depth - shift, depth)
        if top < bottom:
            shifted[..., top:bottom, start:stop] = image[..., top + shift : bottom + shift, start:stop]
    return shifted, rows - shifts.astype(np.float32)


@dataclass(frozen=True)
class Fdda:
    """`limits` bound a1, a2, ... either side of zero; the defaults are the paper's for Duke DME.

    a0 is drawn from the range that keeps the retina in the frame.
    """

    limits: tuple[float, ...] = (0.5, 0.00068)

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> tuple[float, ...]:
        higher = [rng.uniform(-limit, limit) for limit in self.limits]
        moved = rows - column_shifts([0, *higher], image.shape[-1])
        if np.isnan(moved).all():
            return (0, *higher)
        least, most = np.nanmax(moved) - (image.shape[-2] - 1), np.nanmin(moved)
        return (rng.uniform(least + 0.5, most - 0.5) if least + 1 < most else (least + most) / 2, *higher)

    def apply(self, image: Pixels, rows: Rows, coefficients: Sequence[float]) -> tuple[Pixels, Rows]:
        return fdda(image, rows, coefficients)


AUGMENTATIONS.add("fdda", Fdda)
