from pathlib import Path

import numpy as np

from octviewer.io.exporters import EXPORTERS, Exporter, Part
from octviewer.io.named_arrays import to_arrays
from octviewer.io.readers import read_with
from octviewer.io.readers.hdf5 import read_hdf5


def write_hdf5(part: Part, folder: Path) -> list[Path]:
    import h5py

    with h5py.File(path := folder / f"{part.name}.h5", "w") as file:
        for name, array in (to_arrays(part.scan) | {"bscans": np.array(part.bscans), "masks": part.masks()}).items():
            file[name] = array.astype(object).astype(h5py.string_dtype()) if array.dtype.kind == "U" else array
    return [path]


EXPORTERS.add("hdf5", Exporter("HDF5", write_hdf5, lambda exported: read_with(read_hdf5, exported.files[0])))
