"""The Duke DME data set's MATLAB files."""

from pathlib import Path

import numpy as np

from octviewer.core.arrays import Mask
from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ReadError
from octviewer.core.scan import Scan, Spacing
from octviewer.io.readers import READERS, Reader

NAMES = ("ILM", "RNFL-GCL", "IPL-INL", "INL-OPL", "OPL-ONL", "IS-OS", "OS-RPE", "BM")
SPACING = Spacing(axial=3.87, lateral=11.33, bscan=123, nominal=True)


def read_duke(path: Path) -> Scan:
    """With both graders' boundaries, the first's as its own. Without any it is only an array, of unknown spacing."""
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(path)[0] == 2:
        raise ReadError("It is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    layers = {f"Duke grader {number}": f"manualLayers{number}" for number in (1, 2)}
    contents = loadmat(path, variable_names=["images", *layers.values()])
    if "images" not in contents:
        raise ReadError("It has no variable 'images', which a Duke file has.")
    voxels = np.atleast_3d(contents["images"]).transpose(2, 0, 1)
    gradings = {
        grader: Boundaries(NAMES, np.atleast_3d(contents[name]).transpose(0, 2, 1) - 1.0)  # MATLAB counts from 1
        for grader, name in layers.items()
        if name in contents
    }
    if not gradings:
        return Scan(voxels)
    first = next(iter(gradings.values()))
    return Scan(voxels, SPACING, region="macula", scanner="Spectralis", boundaries=first, gradings=gradings)


def read_duke_fluid(path: Path) -> Mask | None:
    """Where the first grader marked fluid, shaped like the voxels. Only B-scans with boundaries were graded."""
    from scipy.io import loadmat

    marked = loadmat(path, variable_names=["manualFluid1"]).get("manualFluid1")
    return None if marked is None else np.atleast_3d(marked).transpose(2, 0, 1) > 0


READERS.add("duke", Reader("Duke .mat", (".mat",), (b"MATLAB ",), lambda path, series: (read_duke(path), None)))
