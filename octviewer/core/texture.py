"""Random fields, for the phantom and for augmentation."""

import numpy as np
from scipy.ndimage import gaussian_filter

from octviewer.core.arrays import Floats


def grain(rng: np.random.Generator, shape: tuple[int, ...], sigma: float | tuple[float, ...]) -> Floats:
    """Float32 noise of unit variance, correlated over `sigma` pixels."""
    field = gaussian_filter(rng.standard_normal(shape, np.float32), sigma, mode="wrap", truncate=2.5)
    scaled: Floats = field / field.std()
    return scaled


def below(rows: Floats, depth: int, softness: float = 1.0) -> Floats:
    """(depth, A-scan) float32 that rises from 0 above `rows` to 1 below them, over `softness` pixels."""
    distance = np.arange(depth, dtype=np.float32)[:, None] - rows.astype(np.float32)
    return np.clip(distance / softness + 0.5, 0, 1)
