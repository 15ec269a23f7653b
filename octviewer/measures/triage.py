"""The order in which a person should look at a prediction."""

import numpy as np

from octviewer.core.arrays import Floats, Indices

STRETCH = 48
"""Columns that one look takes in."""


def by_stretch(values: Floats) -> Floats:
    """(..., A-scan) values as (..., stretch, STRETCH), with 0 for unknown and beyond the end."""
    padded = np.pad(np.nan_to_num(values), [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % STRETCH)])
    return padded.reshape(*values.shape[:-1], -1, STRETCH)


def worst_first(uncertainty: Floats) -> Indices:
    """(place, 3): boundary, B-scan and column of each stretch's most uncertain point, from the worst stretch down."""
    stretches = by_stretch(uncertainty)
    worst = stretches.max(-1)
    order = np.unravel_index(np.argsort(-worst, axis=None, kind="stable")[: np.count_nonzero(worst)], worst.shape)
    return np.stack([order[0], order[1], order[2] * STRETCH + stretches.argmax(-1)[order]], axis=1)
