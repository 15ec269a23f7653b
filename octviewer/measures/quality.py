"""Whether a scan is good enough to read numbers off."""

from dataclasses import dataclass

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.intensity import normalised
from octviewer.measures.surfaces import Surfaces

_WEAK = 2.2
"""Single Cirrus frames have 4 to 5. At this much, added noise has raised the model's error by a fifth."""
_MOST_MISSING, _MOST_DOUBTFUL = 0.2, 0.25


@dataclass(frozen=True)
class Quality:
    """`signal` is the retina's contrast over the noise. A scan is poor if it has any `faults`."""

    signal: float
    faults: tuple[str, ...]

    def __str__(self) -> str:
        return "Poor scan: " + "; ".join(self.faults) if self.faults else "Acceptable quality"


def signal_of(voxels: Pixels) -> float:
    """The lower quartile over some B-scans of how far the brightest layer stands above the background, in noise SDs."""
    ratios = []
    for bscan in np.unique(np.linspace(0, len(voxels) - 1, 8).astype(int)):
        image = normalised(voxels[bscan])
        rows, columns = np.maximum(np.floor_divide(image.shape, (128, 64)), (1, 2))
        image = image[: len(image) // rows * rows, : image.shape[1] // columns * columns]
        blocks = image.reshape(len(image) // rows, rows, -1, columns).mean((1, 3))
        contrast = np.median(blocks.max(0) - np.median(blocks, 0))
        steps = np.abs(np.diff(image, axis=1))[image[:, 1:] + image[:, :-1] > 0.5]
        ratios.append(contrast / max(float(steps.mean()) * 0.886, 0.01) if steps.size else 0)
    return float(np.percentile(ratios, 25))


def quality_of(signal: float, surfaces: Surfaces) -> Quality:
    faults, known = ["the signal is weak"] * (signal < _WEAK), surfaces.boundaries.drawn()
    # A file's own boundaries may cover only a part by design; where a model found none, there is no retina to see.
    sought = np.array([source is not None for source in surfaces.sources])
    if sought.any() and (missing := 1 - known[sought].mean()) > _MOST_MISSING:
        faults.append(f"{missing:.0%} of it has no gradable retina")
    if (doubtful := surfaces.doubtful.any(0).mean()) > _MOST_DOUBTFUL:
        faults.append(f"{doubtful:.0%} of it has a doubtful boundary")
    return Quality(signal, tuple(faults))
