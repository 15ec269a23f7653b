"""The public data that the shipped boundary model trains on."""

from pathlib import Path

import numpy as np

from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ModelError
from octviewer.core.scan import Scan
from octviewer.io.readers.duke_mat import NAMES, read_duke

DUKE_TRAINING_SUBJECTS = range(1, 9)
"""Subjects 9 and 10 are the test eyes."""


def duke_training_scans(folder: Path) -> list[Scan]:
    """Each training subject twice, once for each grader."""
    paths = [folder / f"Subject_{subject:02d}.mat" for subject in DUKE_TRAINING_SUBJECTS]
    if missing := [path.name for path in paths if not path.is_file()]:
        raise ModelError(f"{folder} lacks the Duke DME files {', '.join(missing)}.")
    return [read_duke(path, grader) for path in paths for grader in (1, 2)]


def tian_scans(folder: Path) -> list[Scan]:
    """Tian's healthy eyes without OS-RPE, which they draw about 13 um above Duke's."""
    scans = []
    for path in sorted(folder.glob("subject*.npz")):
        with np.load(path) as arrays:
            boundaries = Boundaries(NAMES, arrays["boundaries"].swapaxes(0, 1))
            boundaries["OS-RPE"][:] = np.nan
            scans.append(Scan(arrays["images"], boundaries=boundaries))
    if not scans:
        raise ModelError(f"{folder} has none of Tian's files, subject01.npz and so on.")
    return scans
