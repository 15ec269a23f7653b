from pathlib import Path

import h5py

from octviewer.core.arrays import Indices
from octviewer.core.scan import Scan
from octviewer.io.exporters import EXPORTERS, Exporter
from octviewer.io.named_arrays import to_arrays


def write_hdf5(scan: Scan, bscans: Indices, stem: Path) -> None:
    with h5py.File(stem.with_suffix(".h5"), "w") as file:
        for name, array in (to_arrays(scan) | {"bscans": bscans}).items():
            file[name] = array.astype(object).astype(h5py.string_dtype()) if array.dtype.kind == "U" else array


EXPORTERS.add("hdf5", Exporter("HDF5: images and boundaries", write_hdf5))
