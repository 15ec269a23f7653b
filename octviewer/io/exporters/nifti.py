from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.io.exporters import EXPORTERS, Exporter, Part
from octviewer.io.exporters.stacks import load_stacks, write_stacks
from octviewer.io.readers.nifti import load_nifti


def write_nifti(part: Part, folder: Path) -> list[Path]:
    import nibabel

    spacing = part.scan.spacing
    sizes = [um / 1000 if um else 1 for um in (spacing.lateral, spacing.axial, spacing.bscan)]

    def save(path: Path, array: Pixels) -> None:
        array = array.astype(np.float32) if array.dtype == np.float16 else array
        image: Any = nibabel.Nifti1Image(array.T, np.diag([*sizes, 1]), dtype=array.dtype)
        image.header.set_xyzt_units("mm")
        image.to_filename(path)

    return write_stacks(part, folder, ".nii.gz", save, masks=True)


_load = partial(load_stacks, load=lambda path: load_nifti(path)[0].T)
_CAUTION = "The axes are A-scan, depth and B-scan. A voxel size of 1 stands for an unknown spacing."
EXPORTERS.add("nifti", Exporter("NIfTI masks", write_nifti, _load, pooled=True, caution=_CAUTION))
