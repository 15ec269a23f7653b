"""What NIfTI, NRRD and MetaImage share: an array with a size for each axis, and no word of which is the depth."""

from collections.abc import Sequence

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.scan import Scan, Spacing
from octviewer.io.readers import Request

_FROM_SPACING = "The axes are told apart by their spacing: finest in depth, and coarsest between B-scans."


def grid_scan(request: Request, array: Pixels, sizes: Sequence[float], um_per_unit: float = 1000) -> Scan:
    """The array with its fastest axis first, as the file counts them. A size of 1 is what writers give by default."""
    if array.ndim > 3 and set(array.shape[3:]) == {1}:
        array = array.reshape(array.shape[:3])
    sizes = [abs(float(size)) * um_per_unit if size != 1 and np.isfinite(size) else 0 for size in (*sizes, 1, 1)][:3]
    if array.ndim == 2 or array.shape[2] == 1:  # one B-scan, laid out like a picture
        return Scan(array.reshape(array.shape[:2]).T, Spacing(sizes[1] or None, sizes[0] or None))
    finest, middle, coarsest = order = np.argsort(sizes, kind="stable")
    request.axes = ""
    if sizes[finest] > 0.5 and sizes[coarsest] < 2000 and sizes[middle] > 1.1 * sizes[finest]:
        if sizes[coarsest] > 1.1 * sizes[middle]:
            request.axes = ",".join(np.array(["depth", "ascan", "bscan"])[np.argsort(order)])
        elif finest == 1:
            request.axes = "ascan,depth,bscan"
    spacing = Spacing(sizes[1] or None, sizes[2] or None, sizes[0] or None)
    return Scan(array, spacing, remarks=(_FROM_SPACING,) * bool(request.axes))
