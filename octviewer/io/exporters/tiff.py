from pathlib import Path

import numpy as np
import tifffile

from octviewer.core.arrays import Indices
from octviewer.core.scan import Scan
from octviewer.io.exporters import EXPORTERS, Exporter


def write_tiff(scan: Scan, bscans: Indices, stem: Path) -> None:
    masks = np.stack([scan.boundaries.mask(index, scan.voxels.shape[1]) for index in range(len(bscans))])
    # Without `photometric`, a stack of three or four B-scans would be written as one colour page.
    tifffile.imwrite(f"{stem}_images.tif", scan.voxels, photometric="minisblack")
    tifffile.imwrite(f"{stem}_masks.tif", masks, photometric="minisblack", compression="zlib")
    if scan.fluid is not None:
        tifffile.imwrite(f"{stem}_fluid.tif", scan.fluid.view(np.uint8), photometric="minisblack", compression="zlib")


EXPORTERS.add("tiff", Exporter("TIFF: images and layer masks", write_tiff))
