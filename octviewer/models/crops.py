"""Random, augmented crops of graded B-scans: what the boundary network trains on."""

from collections.abc import Sequence

import numpy as np

from octviewer.augment import augment
from octviewer.augment.anatomy import Thickness, Vessels
from octviewer.augment.appearance import Blur, Contrast, Speckle
from octviewer.augment.fdda import Fdda
from octviewer.augment.prlc import Prlc
from octviewer.core.arrays import Floats, Rows
from octviewer.core.intensity import normalised
from octviewer.core.scan import Scan

DEPTH, WIDTH = 256, 160
_BAND = 384
"""Rows that are augmented: enough for the retina to grow and tilt before the crop is cut."""
_ABSENT = -1000.0

_EYE = ((0.7, Thickness()), (0.4, Vessels()))
_POSE = Fdda(limits=(0.55, 0.002))
_SCANNER = ((0.3, Prlc()), (0.25, Blur()), (0.85, Contrast()), (0.45, Speckle()))


class Crops:
    """Draws crops from every graded B-scan of some scans. They share boundary names and have the model's spacing."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self._bscans = [
            (normalised(image), rows)
            for scan in scans
            for image, rows in zip(scan.voxels, scan.boundaries.rows.swapaxes(0, 1), strict=True)
            if np.isfinite(rows).any()
        ]

    def batch(self, size: int, rng: np.random.Generator) -> tuple[Floats, Rows]:
        """(size, 1, DEPTH, WIDTH) images and (size, boundary, WIDTH) rows."""
        images, rows = zip(*(self._crop(rng) for _ in range(size)), strict=True)
        return np.array(images, np.float32)[:, None], np.array(rows, np.float32)

    def _crop(self, rng: np.random.Generator) -> tuple[Floats, Rows]:
        whole, graded = self._bscans[rng.integers(len(self._bscans))]
        image, rows = augment(*_band(whole, graded, rng), _EYE, rng)
        if rng.random() < 0.6:
            image, rows = _POSE.apply(image, rows, (0, *_POSE.sample(rng, image, rows)[1:]))
        # Mostly the whole retina; sometimes it leaves the frame.
        highest, lowest = float(np.nanmin(rows)), float(np.nanmax(rows))
        slack = max(DEPTH - (lowest - highest) - 16, 0) / 2 if rng.random() < 0.92 else DEPTH / 2
        top = int(np.clip((highest + lowest - DEPTH) / 2 + rng.uniform(-slack, slack), 0, _BAND - DEPTH))
        image, rows = image[top : top + DEPTH], rows - top
        if rng.random() < 0.08:
            image, rows = _blink(image, rows, whole[-40:], rng)
        return augment(image, rows, _SCANNER, rng)


def _band(image: Floats, rows: Rows, rng: np.random.Generator) -> tuple[Floats, Rows]:
    """(_BAND, WIDTH) around a graded column, rescaled along both axes and mirrored half the time."""
    depth, width = image.shape
    centre = rng.choice(np.flatnonzero(np.isfinite(rows).any(0)))
    step = min(np.exp(rng.uniform(-0.3, 0.45)), (width - 1) / WIDTH)
    start = np.clip(centre - step * WIDTH / 2, 0, width - 1 - step * WIDTH)
    columns = np.rint(start + step * np.arange(WIDTH)).astype(int)[:: rng.choice((1, -1))]
    columns[np.abs(columns - centre).argmin()] = centre  # so that no crop is wholly ungraded
    image, rows = image[:, columns], rows[:, columns]
    scale = 1.0 if rng.random() < 0.5 else rng.uniform(0.85, 1.18)
    top = round(np.nanmax(rows) - rng.uniform(0.55, 0.8) * _BAND / scale)
    source = top + np.arange(_BAND, dtype=np.float32) / scale
    row, share = np.floor(source).astype(int), (source % 1)[:, None]
    padded = np.pad(image, ((1, 1), (0, 0)))
    upper, lower = (padded[(row + offset).clip(0, depth + 1)] for offset in (1, 2))
    return upper + share * (lower - upper), (rows - top) * scale


def _blink(image: Floats, rows: Rows, background: Floats, rng: np.random.Generator) -> tuple[Floats, Rows]:
    """Some or all columns lose their retina, to black or to noise, and are labelled as having no boundary."""
    start, stop = (
        (0, WIDTH) if rng.random() < 0.3 else np.sort(rng.integers(-WIDTH // 2, WIDTH * 3 // 2, 2).clip(0, WIDTH))
    )
    if stop - start < 24:  # no wider than a vessel's shadow, which the network should bridge
        return image, rows
    image, rows = image.copy(), rows.copy()
    shape = (DEPTH, stop - start)
    choices = (
        np.zeros(shape),
        rng.choice(background.ravel(), shape),
        normalised(rng.gamma(rng.uniform(1, 9), 1, shape)),
    )
    image[:, start:stop], rows[:, start:stop] = choices[rng.integers(3 if stop - start == WIDTH else 2)], _ABSENT
    return image, rows
