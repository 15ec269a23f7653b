"""MetaImage, as in the RETOUCH challenge: lines of `key = value`, with the values after them or in a file beside."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.errors import ReadError
from octviewer.core.scan import Scan
from octviewer.io.readers import READERS, Reader, Request, beside, check_length, check_size
from octviewer.io.readers.grids import grid_scan, pages_of

_TYPES = {"UCHAR": "u1", "CHAR": "i1", "USHORT": "u2", "SHORT": "i2", "UINT": "u4", "INT": "i4"}
_TYPES |= {"FLOAT": "f4", "DOUBLE": "f8"}


def read_metaimage(request: Request) -> Scan:
    shape, page, header, data = _load(request, request.path)
    request.uses(*{data} - {request.path})
    sizes = (header.get("elementspacing") or header.get("elementsize", "")).replace(",", ".").split()
    scan = grid_scan(request, shape, page, [float(size) for size in sizes])
    if request.path.stem.lower() == "oct" and (reference := beside(request.path, "reference.mhd")):
        page = _load(request, reference)[1]  # 1 is in the retina, 2 under it, and 3 a detachment of the RPE
        scan = scan.replace(fluid=np.stack([np.isin(page(index), (1, 2)) for index in range(len(scan.voxels))]))
    return scan


def _load(request: Request, path: Path) -> tuple[tuple[int, ...], Callable[[int], Pixels], dict[str, str], Path]:
    """The shape, a function that reads a page, the header, and the file that holds the values."""
    header: dict[str, str] = {}
    with path.open("rb") as file:
        while "elementdatafile" not in header:
            key, equals, value = file.readline(4096).decode("utf-8-sig").partition("=")
            if not key:
                raise ReadError("Its header is cut short.")
            header[key.strip().lower()] = value.strip() * bool(equals)
        data, start = path, file.tell()
    if (name := PureWindowsPath(header["elementdatafile"]).name).upper() != "LOCAL":
        if not (found := beside(path, name)):
            raise ReadError(f"Its values, {name}, are missing.")
        data, start = found, max(int(header.get("headersize", 0)), 0)
    if header.get("elementnumberofchannels", "1") != "1":
        raise ReadError("It has several channels, and a scan has one.")
    check_size(shape := tuple(int(size) for size in header["dimsize"].split()))
    true = {key for key, value in header.items() if value.lower() == "true"}
    order = ">" if true & {"binarydatabyteordermsb", "elementbyteordermsb"} else "<"
    dtype = np.dtype(order + _TYPES[header["elementtype"].upper().removeprefix("MET_")])
    if "compresseddata" not in true:
        check_length(data, start + math.prod(shape) * dtype.itemsize)
        stride = math.prod(shape[:2]) * dtype.itemsize
        return shape, lambda index: request.array(start + index * stride, dtype, shape[1::-1], data), header, data
    values = zlib.decompressobj().decompress(data.read_bytes()[start:], math.prod(shape) * dtype.itemsize or 1)
    return shape, pages_of(np.frombuffer(values, dtype).reshape(shape[::-1]).T), header, data


def _recognises(path: Path, head: bytes) -> bool:
    return b"ndims" in head[:200].lower() and b"dimsize" in head.lower()


READERS.add("metaimage", Reader("MetaImage", (".mhd", ".mha"), _recognises, read_metaimage))
