from pathlib import Path

import numpy as np

from octviewer.core.arrays import Indices
from octviewer.core.scan import Scan
from octviewer.io.exporters import EXPORTERS, Exporter
from octviewer.io.named_arrays import to_arrays


def write_npz(scan: Scan, bscans: Indices, stem: Path) -> None:
    np.savez(stem.with_suffix(".npz"), bscans=bscans, **to_arrays(scan))


EXPORTERS.add("npz", Exporter("NumPy .npz: images and boundaries", write_npz))
