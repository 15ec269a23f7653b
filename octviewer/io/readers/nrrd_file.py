"""NRRD, with its values attached or in a file beside it."""

from pathlib import PureWindowsPath

import numpy as np

from octviewer.core.scan import Scan
from octviewer.io.readers import READERS, Reader, Request, begins, check_size
from octviewer.io.readers.grids import grid_scan, pages_of


def read_nrrd(request: Request) -> Scan:
    import nrrd

    with request.path.open("rb") as file:
        header = nrrd.read_header(file)
        check_size(header["sizes"].tolist())
        for key in header.keys() & {"data file", "datafile"}:  # only ever from the same folder
            header[key] = PureWindowsPath(header[key]).name
            request.uses(request.path.with_name(header[key]))
        array = nrrd.read_data(header, file, str(request.path))
    directions = header.get("space directions")
    sizes = header.get("spacings", ()) if directions is None else np.linalg.norm(np.array(directions, float), axis=1)
    unit = (header.get("space units") or header.get("units") or ["mm"])[0].strip('"').lower()
    return grid_scan(
        request, array.shape, pages_of(array), sizes, 1 if unit in ("um", "µm", "micron", "microns") else 1000
    )


READERS.add("nrrd", Reader("NRRD", (".nrrd", ".nhdr"), begins(b"NRRD000"), read_nrrd))
