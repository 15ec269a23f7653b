from functools import partial
from pathlib import Path

from octviewer.core.arrays import Pixels
from octviewer.io.exporters import EXPORTERS, Exporter
from octviewer.io.exporters.stacks import load_stacks, write_stacks
from octviewer.io.readers import read_with
from octviewer.io.readers.tiff import read_tiff


def _save(path: Path, array: Pixels) -> None:
    import tifffile

    # Without `photometric`, a stack of three or four B-scans would be written as one colour page.
    tifffile.imwrite(path, array, photometric="minisblack", compression=None if "_images" in path.name else "zlib")


_write = partial(write_stacks, suffix=".tif", save=_save)
_load = partial(load_stacks, load=lambda path: read_with(read_tiff, path).voxels)
EXPORTERS.add("tiff", Exporter("TIFF masks", partial(_write, masks=True), _load, pooled=True))
EXPORTERS.add("csv", Exporter("CSV boundaries", partial(_write, masks=False), _load))
