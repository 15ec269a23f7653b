"""What a glaucoma model says about a scan. Nothing here needs torch, so the window can hold it."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from octviewer.core.arrays import Floats, Pixels
from octviewer.core.errors import NotApplicable
from octviewer.core.scan import Scan

Diagnosis: TypeAlias = Literal["glaucoma", "normal"]
Method: TypeAlias = Literal["gradient", "grad-cam", "guided-grad-cam"]

DISC_CUBE_UM = (6000.0, 2000.0, 6000.0)
"""The size of a Cirrus disc cube along the axes of the voxels."""

HEADLINES = {"glaucoma": "Glaucoma likely", "borderline": "Borderline", "normal": "Glaucoma unlikely"}

_FEWEST = (24, 16, 24)


def check_could_be_disc_cube(scan: Scan) -> None:
    """Raise `NotApplicable` for what no glaucoma model can judge, without looking at the voxels."""
    if scan.pattern != "raster" or len(scan.voxels) == 1:
        kind = "a single B-scan" if scan.pattern in ("line", "raster") else f"a {scan.pattern} scan"
        raise NotApplicable(f"This is {kind}; the model needs a whole cube around the optic disc.")
    if scan.region == "macula":
        raise NotApplicable("This is a macular cube; the model needs a cube around the optic disc.")
    if any(np.less(scan.voxels.shape, _FEWEST)):
        raise NotApplicable(
            "This cube has {} B-scans of {} × {} pixels; the model needs at least {} of {} × {}.".format(
                *scan.voxels.shape, *_FEWEST
            )
        )


def worth_assessing(scan: Scan) -> bool:
    """Whether to run the model unasked: on a raster that says it is of the disc, or is square, as a disc cube is."""
    bscans, _, ascans = scan.voxels.shape
    return scan.pattern == "raster" and (scan.region == "disc" or (scan.region is None and bscans == ascans))


def voxel_size_um(scan: Scan) -> tuple[float, ...]:
    """A disc cube's spacing along the axes of its voxels; where that is unknown, the Cirrus protocol's."""
    known = (scan.spacing.bscan, scan.spacing.axial, scan.spacing.lateral)
    return tuple(um or size / count for um, size, count in zip(known, DISC_CUBE_UM, scan.voxels.shape, strict=True))


@dataclass(frozen=True)
class GlaucomaResult:
    """`log_ratio` is the log of how much more typical the scan is of glaucoma than of a normal eye, and `log_spread`
    its 10th and 90th percentile over networks and samplings. Neither depends on the prevalence."""

    model: str
    log_ratio: float
    log_spread: tuple[float, float]
    prevalence: float
    threshold: float
    limits: tuple[str, ...]

    @property
    def probability(self) -> float:
        """Of glaucoma, among people of whom the share `prevalence` has it."""
        return self._probability(self.log_ratio)

    @property
    def spread(self) -> tuple[float, float]:
        return self._probability(self.log_spread[0]), self._probability(self.log_spread[1])

    @property
    def likelihood_ratio(self) -> float:
        return math.exp(self.log_ratio)

    @property
    def predicted(self) -> Diagnosis:
        return "glaucoma" if self.probability >= self.threshold else "normal"

    @property
    def verdict(self) -> Diagnosis | Literal["borderline"]:
        low, high = self.spread
        return "borderline" if low < self.threshold <= high else self.predicted

    def _probability(self, log_ratio: float) -> float:
        return (1 + math.tanh((log_ratio + math.log(self.prevalence / (1 - self.prevalence))) / 2)) / 2


@dataclass(frozen=True, eq=False)
class Evidence:
    """Where a model found evidence for one class, from 0 to 1, on the model's own coarse grid.

    `places` holds, for each axis of `values`, where its samples lie in the scan's indices.
    """

    of: Diagnosis
    values: Floats
    places: tuple[Floats, ...]

    @property
    def caption(self) -> str:
        return "Evidence for glaucoma" if self.of == "glaucoma" else "Evidence for a normal eye"

    def at(self, bscans: Floats, rows: Floats, columns: Floats) -> Floats:
        """Float32 (B-scan, row, column), interpolated linearly at the given indices of the scan."""
        across, down, along = map(_weights, self.places, (bscans, rows, columns))
        result: Floats = down @ np.tensordot(across, self.values @ along.T, 1)
        return result

    def from_the_top(self, bscans: int, ascans: int) -> Floats:
        """(B-scan, A-scan): summed over the depth."""
        across, along = _weights(self.places[0], np.arange(bscans)), _weights(self.places[2], np.arange(ascans))
        return np.asarray(across @ self.values.sum(1) @ along.T)

    def filling(self, shape: tuple[int, ...]) -> Floats:
        """The evidence at every voxel of the scan."""
        return self.at(*(np.arange(count, dtype=float) for count in shape))


def percent(share: float) -> str:
    """Never 0 or 100, which no model can know."""
    return "<1 %" if share < 0.01 else ">99 %" if share > 0.99 else f"{100 * share:.0f} %"


def _weights(samples: Floats, wanted: Pixels) -> Floats:
    """(wanted, sample) weights of linear interpolation, which fades to nothing beyond the outermost samples."""
    return np.asarray((1 - np.abs(wanted[:, None] - samples) / (samples[1] - samples[0])).clip(0), np.float32)
