"""What NIfTI, NRRD and MetaImage share: an array with a size for each axis, and no word of which is the depth."""

from collections.abc import Callable, Sequence

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.errors import ReadError
from octviewer.core.scan import Scan, Spacing
from octviewer.io.readers import Request

_LIKE_PICTURES = "ascan,depth,bscan"
_FROM_SPACING = "The axes are told apart by their spacing: finest in depth, and coarsest between B-scans."


def grid_scan(
    request: Request,
    shape: Sequence[int],
    page: Callable[[int], Pixels],
    sizes: Sequence[float],
    um_per_unit: float = 1000,
) -> Scan:
    """`shape` and `sizes` have the fastest axis first, as these files count; `page` reads one step of the third.

    A size of 1 is what writers give by default, so it counts as unknown.
    """
    if len(shape) < 2 or set(shape[3:]) - {1}:
        raise ReadError(f"A scan has two or three axes, and its shape is {tuple(shape)}.")
    count = (*shape, 1)[2]
    sizes = [abs(float(size)) * um_per_unit if size != 1 and np.isfinite(size) else 0 for size in (*sizes, 1, 1, 1)][:3]
    if count > 1:
        request.axes, request.fastest_first = _told_by(sizes), True
    voxels = request.stack(count, page, are_bscans=request.axes in (None, _LIKE_PICTURES))
    spacing = Spacing(sizes[1] or None, sizes[0] or None, sizes[2] * (count > 1) or None)
    return Scan(voxels, spacing, remarks=(_FROM_SPACING,) * bool(request.axes))


def pages_of(array: Pixels) -> Callable[[int], Pixels]:
    """For an array with its fastest axis first."""
    return lambda index: array.T.reshape(-1, *array.shape[1::-1])[index]


def _told_by(sizes: Sequence[float]) -> str:
    finest, middle, coarsest = order = np.argsort(sizes, kind="stable")
    if not (sizes[finest] > 0.5 and sizes[coarsest] < 2000 and sizes[middle] > 1.1 * sizes[finest]):
        return ""
    if sizes[coarsest] > 1.1 * sizes[middle]:
        return ",".join(np.array(["depth", "ascan", "bscan"])[np.argsort(order)])
    return _LIKE_PICTURES * bool(finest == 1)
