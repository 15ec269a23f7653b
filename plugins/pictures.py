"""An example reader: a PNG or JPEG picture as a scan of one B-scan. Importing this module registers it."""

from pathlib import Path

import imagecodecs
import numpy as np

from octviewer import Scan
from octviewer.io.readers import READERS, Reader


def read_picture(path: Path, series: str | None) -> tuple[Scan, None]:
    pixels = np.atleast_3d(imagecodecs.imread(path, codec=["png", "jpeg8"]))
    return Scan(pixels[..., 0]), None


READERS.add("picture", Reader("PNG or JPEG", (".png", ".jpg", ".jpeg"), (b"\x89PNG", b"\xff\xd8\xff"), read_picture))
