"""Writing labels, one module a format."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from octviewer.core.arrays import Indices
from octviewer.core.registry import Registry
from octviewer.core.scan import Scan


@dataclass(frozen=True)
class Exporter:
    """`write(scan, bscans, stem)` writes files whose names begin with `stem`.

    The scan holds only the B-scans that leave, with their labels as its boundaries, and says nothing of whose it is.
    `bscans` gives each one's index in the original.
    """

    title: str
    write: Callable[[Scan, Indices, Path], None]


EXPORTERS: Registry[Exporter] = Registry("format", *(f"{__name__}.{module}" for module in ("npz", "hdf5", "tiff")))
