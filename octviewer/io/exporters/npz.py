from pathlib import Path

import numpy as np

from octviewer.io.exporters import EXPORTERS, Exporter, Part
from octviewer.io.named_arrays import to_arrays
from octviewer.io.readers import read_with
from octviewer.io.readers.numpy_files import read_npz


def write_npz(part: Part, folder: Path) -> list[Path]:
    np.savez(path := folder / f"{part.name}.npz", bscans=part.bscans, masks=part.masks(), **to_arrays(part.scan))
    return [path]


EXPORTERS.add("npz", Exporter("NumPy .npz", write_npz, lambda exported: read_with(read_npz, exported.files[0])))
