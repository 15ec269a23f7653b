"""Finding the scans in a folder tree, by name wherever that is enough."""

import os
from collections.abc import Iterable
from pathlib import Path

from octviewer.core.errors import ReadError
from octviewer.io.readers import READERS
from octviewer.io.readers.exports import MANIFEST, exported_scans
from octviewer.io.readers.heidelberg_xml import descriptions_in
from octviewer.io.readers.pictures import picture_names, series_in


def files_of(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by its scans."""
    paths = list(paths)
    if not (files := [file for path in paths for file in (scans_in(path) if path.is_dir() else [path])]):
        raise ReadError(f"There are no scans in {paths[0]}.")
    return files


def scans_in(folder: Path) -> list[Path]:
    """Without what is hidden, part of a case, or the labels or pictures of another scan. A scan may be a folder."""
    suffixes = tuple(suffix for reader in READERS.all().values() for suffix in reader.suffixes)
    found = []
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        if MANIFEST in files and (exported := exported_scans(here)):
            found += exported
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and not name.endswith(".octcase"))
        found += _scans_among(here, sorted(x for x in files if x.lower().endswith(suffixes) and x[0] != "."))
    return found


def _scans_among(folder: Path, names: list[str]) -> list[Path]:
    lower, pictures = {name.lower() for name in names}, picture_names(names)
    parts = {name for name in lower if name.endswith(".xml")} | {
        name[:-4] + ".mat" for name in lower if name.endswith(".vol")
    }
    wholes = descriptions_in(folder) if any(name.endswith(".xml") for name in parts) else []
    wholes = wholes or [folder] * bool(series_in(folder, pictures))
    parts |= {name.lower() for name in pictures if wholes} | ({"reference.mhd"} if "oct.mhd" in lower else set())
    return wholes + [folder / name for name in names if name.lower() not in parts]
