"""The boundaries of the JHU MS and Healthy Control set (MSHC), which lie in a .mat beside each .vol's stem."""

from pathlib import Path

import numpy as np

from octviewer.core.arrays import Floats
from octviewer.core.boundaries import STANDARD_NAMES, Boundaries, in_order
from octviewer.core.errors import ReadError

NAMES = tuple(name for name in STANDARD_NAMES if name != "GCL-IPL")
_USED_OF_ELEVEN = [0, 1, 3, 4, 5, 6, 7, 8, 9]


def read_delineation(path: Path, width: int) -> Boundaries:
    """In the .vol's stored order of B-scans and A-scans."""
    from scipy.io import loadmat

    contents = loadmat(path)
    if "bd_pts" in contents:
        rows = contents["bd_pts"].T.astype(float)
        rows[:, ~rows.any((0, 2))] = np.nan
    elif "control_pts" in contents:
        rows = np.array([[_through(points, width) for points in line] for line in contents["control_pts"].T])
    else:
        raise ReadError(f"{path.name} has neither bd_pts nor control_pts.")
    return Boundaries(NAMES, in_order(rows[_USED_OF_ELEVEN] if len(rows) == 11 else rows) - 1)  # MATLAB counts from 1


def _through(points: Floats, width: int) -> Floats:
    """As its authors fill it in: a natural spline over the points' index, level beyond the ends."""
    from scipy.interpolate import CubicSpline

    if len(points) < 2:
        return np.full(width, np.nan)
    points = points[np.unique(points[:, 0], return_index=True)[1]]
    across, down = CubicSpline(np.arange(len(points)), points, bc_type="natural")(
        np.linspace(0, len(points) - 1, 4 * width)
    ).T
    return np.asarray(np.interp(np.arange(1, width + 1), np.maximum.accumulate(across), down))
