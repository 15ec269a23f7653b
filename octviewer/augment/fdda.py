"""Formula-driven data augmentation: each column moves vertically by a polynomial of its position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import array_namespace, device
from numpy.typing import ArrayLike

from octviewer.augment import AUGMENTATIONS, Moving, setting
from octviewer.augment.tensors import Array, columns_from, on_the_cpu
from octviewer.core.arrays import Indices, Pixels, Rows


def column_shifts(coefficients: ArrayLike, width: int) -> Indices:
    """(..., A-scan) whole pixels that each column moves up: equation 4 about the centre, rounded as in equation 5."""
    offsets, terms = np.arange(width, dtype=float) - width // 2, np.moveaxis(np.asarray(coefficients), -1, 0)
    shifts = sum((a[..., None] * offsets**order for order, a in enumerate(terms)), np.zeros(width))
    return np.floor(shifts + 0.5).astype(np.intp)


def shifted(image: Array, shifts: Indices, height: int | None = None) -> Array:
    """(..., height, A-scan): each column from its row `shifts` down, with zeros beyond the frame."""
    xp, (*batch, depth, width) = array_namespace(image), image.shape
    height = height or depth
    shifts = shifts.clip(-height, depth)
    above, below = max(-int(shifts.min()), 0), max(int(shifts.max()) + height - depth, 0)
    padded = xp.empty((*batch, above + depth + below, width), dtype=image.dtype, device=device(image))
    padded[..., :above, :], padded[..., above : above + depth, :], padded[..., above + depth :, :] = 0, image, 0
    moved: Array = columns_from(padded, shifts + above, height)
    return moved


def fdda(image: Array, rows: Any, coefficients: Any) -> tuple[Array, Any]:
    """Shift a B-scan or a stack, and its rows, by a0 + a1 x + a2 x^2 + ... with x from the centre column.

    It takes arrays, or tensors on any device. With (B-scan, order) coefficients, each B-scan has its own.
    Vacated pixels are zero. A row follows its pixel even out of the frame.
    """
    xp, shifts = array_namespace(image), column_shifts(on_the_cpu(coefficients), image.shape[-1])
    rows, steps = (xp.asarray(each, dtype=xp.float32, device=device(image)) for each in (rows, shifts))
    return shifted(image, shifts), rows - steps


@dataclass(frozen=True)
class Fdda(Moving):
    """Tilt and bend the B-scan, by moving each column up or down.

    `limits` bound a1, a2, ... either side of zero; the defaults are the paper's for Duke DME.

    a0 is drawn from the range that keeps the retina in the frame.
    """

    limits: tuple[float, ...] = setting((0.5, 0.00068), 0, 2)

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
