"""NumPy's .npy and .npz. Nothing is ever unpickled."""

from typing import IO, Any
from zipfile import ZipFile

from numpy.lib import format as npy

from octviewer.core.axes import USUAL
from octviewer.core.scan import Scan
from octviewer.io.named_arrays import from_arrays
from octviewer.io.readers import READERS, Reader, Request, begins, check_size


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read_header(file)[0]


def checked_array(file: IO[bytes]) -> Any:
    check_size(_shape(file))
    file.seek(0)
    return npy.read_array(file)


def read_npy(request: Request) -> Scan:
    request.axes = USUAL
    with request.path.open("rb") as file:
        return Scan(checked_array(file))


def read_npz(request: Request) -> Scan:
    with ZipFile(request.path) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}
        shapes = {name: _shape(archive.open(member)) for name, member in members.items()}
        return from_arrays(request, shapes, lambda name: checked_array(archive.open(members[name])))


READERS.add("npy", Reader("NumPy .npy", (".npy",), begins(b"\x93NUMPY"), read_npy))
READERS.add("npz", Reader("NumPy .npz", (".npz",), lambda path, head: head[:2] == b"PK" and b".npy" in head, read_npz))
