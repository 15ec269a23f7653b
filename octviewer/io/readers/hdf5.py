"""HDF5 files with a scan in a dataset, at any depth."""

from typing import Any

from octviewer.core.scan import Scan
from octviewer.io.named_arrays import from_arrays
from octviewer.io.readers import READERS, Reader, Request, begins, check_size


def read_hdf5(request: Request) -> Scan:
    import h5py

    with h5py.File(request.path, locking=False) as file:

        def load(name: str) -> Any:
            check_size(file[name].shape or ())
            return (file[name].asstr() if h5py.check_string_dtype(file[name].dtype) else file[name])[()]

        names: list[str] = []
        file.visit(names.append)
        shapes = {name: file[name].shape or () for name in names if isinstance(file[name], h5py.Dataset)}
        return from_arrays(request, shapes, load)


READERS.add("hdf5", Reader("HDF5", (".h5", ".hdf5", ".hdf"), begins(b"\x89HDF\r\n\x1a\n"), read_hdf5))
