"""What the window shows of a volume before it has any boundaries."""

import numpy as np

from octviewer.core.arrays import Floats, Pixels
from octviewer.core.intensity import normalised, without_wedges


def en_face(voxels: Pixels) -> Floats:
    """(B-scan, A-scan): the mean of each A-scan, without the stripes that B-scans of unlike brightness leave."""
    means = np.stack([without_wedges(image[::2]).mean(0, dtype=np.float32) for image in voxels])
    levelled: Floats = means - np.median(means, axis=1, keepdims=True)
    return levelled


def en_face_range(levelled: Floats) -> tuple[float, float]:
    """The values to show as black and white."""
    spread = float(np.median(np.abs(levelled))) or 1
    return -7 * spread, 6 * spread


def retina_rows(voxels: Pixels) -> tuple[float, float]:
    """The rows between which the bright tissue lies, judged from a few B-scans."""
    depth = voxels.shape[1]
    chosen = set(np.linspace(0, len(voxels) - 1, 7).astype(int).tolist())
    bright = sum(((normalised(voxels[bscan, :, ::4]) > 0.55).sum(1) for bscan in chosen), np.zeros(depth))
    if not bright.any():
        return 0, depth
    top, bottom = np.searchsorted(bright.cumsum() / bright.sum(), (0.003, 0.995))
    return float(top), float(bottom)


def grey_range(voxels: Pixels) -> tuple[float, float]:
    """The values to show as black and white. An 8-bit scan is shown as its scanner meant it."""
    if voxels.dtype == np.uint8:
        return 0, 255
    low, high = np.percentile(voxels[:: max(len(voxels) // 8, 1), ::2, ::4].astype(float), (0.1, 99.95)).tolist()
    return low, high if high > low else low + 1


def logarithmic(fourth_roots: Pixels) -> Pixels:
    """Heidelberg's intensities on the scale that eyepy shows, from those that the scanner's software shows."""
    return np.asarray(((np.log((fourth_roots / np.float32(255)) ** 4 + 2.44e-4) + 8.3) / 8.285).clip(0, 1) * 255)
