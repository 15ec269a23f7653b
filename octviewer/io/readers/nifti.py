"""NIfTI-1 and -2, plain or gzipped."""

import gzip
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.scan import Scan
from octviewer.io.readers import READERS, Reader, Request, check_length, check_size
from octviewer.io.readers.grids import grid_scan, pages_of

_GZIP = b"\x1f\x8b"


def load_nifti(path: Path) -> tuple[Pixels, Any]:
    """The array, and the header."""
    import nibabel

    with path.open("rb") as raw:
        zipped = raw.read(2) == _GZIP
    with (gzip.open if zipped else open)(path, "rb") as file:
        kind: Any = nibabel.Nifti2Image if file.read(7)[4:] == b"n+2" else nibabel.Nifti1Image
        file.seek(0)
        image = kind.from_file_map(kind.make_file_map({"image": file}), mmap=False)
        check_size(image.shape)
        if not zipped:
            check_length(path, image.dataobj.offset + int(np.prod(image.shape)) * image.dataobj.dtype.itemsize)
        array = np.asarray(image.dataobj)
        file.read(1 << 16)  # gzip tests its checksum only on reaching the end
        return array, image.header


def read_nifti(request: Request) -> Scan:
    array, header = load_nifti(request.path)
    um_per_unit = {"micron": 1, "meter": 1e6}.get(header.get_xyzt_units()[0], 1000)
    return grid_scan(request, array.shape, pages_of(array), header.get_zooms(), um_per_unit)


def _recognises(path: Path, head: bytes) -> bool:
    if head.startswith(_GZIP):
        with path.open("rb") as file:
            head = zlib.decompressobj(31).decompress(file.read(4096), 1024)
    return b"n+1" in head[344:348] or b"n+2" in head[4:8]


READERS.add("nifti", Reader("NIfTI", (".nii", ".nii.gz"), _recognises, read_nifti))
