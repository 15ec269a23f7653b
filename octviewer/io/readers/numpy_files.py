"""NumPy's .npy and .npz. Nothing is ever unpickled."""

from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from octviewer.core.scan import Scan
from octviewer.io.named_arrays import from_arrays
from octviewer.io.readers import READERS, Reader, check_size


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read_header(file)[0]


def read_npy(path: Path, series: str | None) -> tuple[Scan, None]:
    with path.open("rb") as file:
        check_size(_shape(file))
    return Scan(np.load(path)), None


def read_npz(path: Path, series: str | None) -> tuple[Scan, str]:
    with ZipFile(path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}
        shapes = {name: _shape(archive.open(member)) for name, member in members.items()}
        return from_arrays(shapes, lambda name: npy.read_array(archive.open(members[name])), series)


READERS.add("npy", Reader("NumPy .npy", (".npy",), (b"\x93NUMPY",), read_npy))
READERS.add("npz", Reader("NumPy .npz", (".npz",), (b"PK\x03\x04",), read_npz))
