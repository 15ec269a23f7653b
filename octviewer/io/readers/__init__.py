"""Reading scans, one module a format. A format is recognised by the file's first bytes, never by its name.

A reader imports its library when it is called, so that a file only waits for the library that it needs.
"""

import hashlib
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from octviewer.core.errors import ReadError
from octviewer.core.registry import Registry
from octviewer.core.scan import Scan, Source

AXES = ("bscan", "depth", "ascan")
MAX_VOXELS = 4_000_000_000


@dataclass(frozen=True)
class Reader:
    """`read(path, series)` returns the scan, and the name of the series that it read if the format has names.

    `suffixes` only decide which files a folder's list shows.
    """

    title: str
    suffixes: tuple[str, ...]
    magic: tuple[bytes, ...]
    read: Callable[[Path, str | None], tuple[Scan, str | None]]


READERS: Registry[Reader] = Registry(
    "reader", *(f"{__name__}.{module}" for module in ("heidelberg_vol", "duke_mat", "tiff", "hdf5", "numpy_files"))
)


def read(
    path: str | os.PathLike[str],
    *,
    series: str | None = None,
    axes: str | Sequence[str] | None = None,
    **fields: object,
) -> Scan:
    """Read a scan, or raise `ReadError`.

    `series` picks an array where the file has several. `axes` gives the order of a plain array's axes, such as
    "depth,bscan,ascan". Other keywords are fields of `Scan`, and take the place of what the file says.
    """
    path = Path(path)
    try:
        reader = _reader_for(path)
        scan, found = reader.read(path, series)
        if series is not None and found is None:
            raise ReadError(f"It has no series {series!r}.")
        order = _axis_order(axes)
        if order != [0, 1, 2]:
            if scan.boundaries or scan.scanner:
                raise ReadError("The file states its own axes; leave the axes out.")
            scan = Scan(scan.voxels.transpose(order))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{found or ''}|{order}".encode())
        source = Source(path.resolve(), reader.title, digest.hexdigest()[:24])
        return scan.replace(source=source, **{name: value for name, value in fields.items() if value is not None})
    except Exception as error:  # on a damaged file, the libraries raise errors of every type
        raise ReadError(f"Cannot read {path.name}. {_cause(error)}") from error


def scans_in(folder: Path) -> list[Path]:
    """The files in a folder tree that are named like scans, without those that are hidden or part of a case."""
    suffixes = tuple(suffix for reader in READERS.all().values() for suffix in reader.suffixes)
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and not name.endswith(".octcase"))
        here = Path(parent)
        found += [here / name for name in sorted(files) if name.lower().endswith(suffixes) and name[0] != "."]
    return found


def check_size(shape: Sequence[int]) -> None:
    """Refuse, before anything is allocated, a header that claims more than any scanner records."""
    if math.prod(shape) > MAX_VOXELS:
        raise ReadError(f"It claims {' × '.join(map(str, shape))} voxels; the limit is {MAX_VOXELS:,}.")


def _reader_for(path: Path) -> Reader:
    if path.is_dir():
        raise ReadError("It is a folder; choose a scan inside it.")
    with path.open("rb") as file:
        head = file.read(64)
    if not head:
        raise ReadError("The file is empty.")
    readers = READERS.all().values()
    for reader in readers:
        if head.startswith(reader.magic):
            return reader
    raise ReadError(f"It is not in a format that octviewer reads: {', '.join(reader.title for reader in readers)}.")


def _axis_order(axes: str | Sequence[str] | None) -> list[int]:
    given = axes.split(",") if isinstance(axes, str) else axes or AXES
    names = [name.strip().lower().replace("-", "") for name in given]
    if sorted(names) != sorted(AXES):
        raise ReadError(f"The axes must be {', '.join(AXES)} in the file's order, not {axes!r}.")
    return [names.index(axis) for axis in AXES]


def _cause(error: Exception) -> str:
    if isinstance(error, ReadError):
        return str(error)
    if isinstance(error, FileNotFoundError | PermissionError):
        return f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "It does not fit in this computer's memory."
    return f"It is damaged, cut short or not a scan: {error}"
