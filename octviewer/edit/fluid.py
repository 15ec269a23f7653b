"""Painting a mask of fluid."""

from itertools import pairwise

import numpy as np

from octviewer.core.arrays import Mask, Pixels
from octviewer.edit.tools import Stroke

_FILL_REACH = 120


def brushed(shape: tuple[int, ...], stroke: Stroke, radius: float) -> Mask:
    """The pixels that a round brush touches along the stroke."""
    mask = np.zeros(shape, bool)
    for start, end in pairwise(np.array([stroke[0], *stroke])):
        left, top = np.floor(np.minimum(start, end) - radius).astype(int).clip(0)
        right, bottom = np.ceil(np.maximum(start, end) + radius + 1).astype(int).clip((left, top))
        part = mask[top:bottom, left:right]
        offsets = np.moveaxis(np.indices(part.shape)[::-1], 0, -1) + np.array((left, top)) - start
        along = (offsets @ (end - start) / max(np.sum((end - start) ** 2), 1e-9)).clip(0, 1)
        part |= np.linalg.norm(offsets - along[..., None] * (end - start), axis=-1) <= radius
    return mask


def pocket(image: Pixels, column: int, row: int) -> Mask:
    """The dark pocket around a pixel: all that is joined to it and nearer its grey than that of the tissue around."""
    from scipy import ndimage  # slow to import

    top, left = max(row - _FILL_REACH, 0), max(column - _FILL_REACH, 0)
    window, seed = np.s_[top : row + _FILL_REACH, left : column + _FILL_REACH], (row - top, column - left)
    smooth, mask = ndimage.gaussian_filter(image[window].astype(np.float32), 1.3), np.zeros(image.shape, bool)
    # As the level rises the pocket grows slowly, until it spills into the tissue. The last level before that is kept.
    for level in np.linspace(smooth[seed], np.percentile(smooth, 97), 40)[1:20]:
        regions, _ = ndimage.label(smooth <= level)
        grown = regions == regions[seed]
        spilt = grown[[0, -1]].any() or grown[:, [0, -1]].any() or grown.sum() > 1.6 * mask.sum() > 1.6 * 80
        if spilt:
            break
        mask[window] = grown
    return np.asarray(ndimage.binary_fill_holes(mask))
