"""Bioptigen's .oct: a stream of keys and values, in which each frame's samples are one value."""

import contextlib
import datetime
import re
import struct
from typing import cast

from octviewer.core.errors import ReadError
from octviewer.core.scan import Eye, Scan, Visit
from octviewer.io.readers import READERS, Reader, Request, check_length, check_size

_LINE, _RADIAL = 0, 3


def read_bioptigen(request: Request) -> Scan:
    values, frames = _contents(request)
    count, depth, ascans, bscans, kind = (
        int.from_bytes(values[key], "little") for key in ("framecount", "linelength", "framelines", "scans", "scantype")
    )
    check_size((count, depth, ascans))
    if len(frames) != count or any(size != 2 * depth * ascans for _, size in frames):
        raise ReadError(f"It does not hold the {count} frames that its header counts.")
    bscans = 1 if kind == _LINE else bscans
    if count % bscans:
        raise ReadError(f"Its {count} frames are no whole number of volumes of {bscans} B-scans.")
    repeats = {str(number + 1): f"repeat {number + 1}" for number in range(count // bscans)}
    first = (int(request.choose(repeats)) - 1) * bscans
    eyes = set(re.findall(r"(?<![A-Z])O[DS](?![A-Z])", request.path.stem.upper()))
    return Scan(
        request.stack(bscans, lambda bscan: request.array(frames[first + bscan][0], "<u2", (ascans, depth)).T),
        eye=cast(Eye, eyes.pop()) if len(eyes) == 1 else None,
        pattern="radial" if kind == _RADIAL else None,
        scanner="Bioptigen",
        visit=Visit(date=_date(values.get("framedatetime", b""))),
    )


def _contents(request: Request) -> tuple[dict[str, bytes], list[tuple[int, int]]]:
    """The first of each small value, and where each frame's samples start, with their size."""
    values: dict[str, bytes] = {}
    frames = []
    with request.path.open("rb") as file:
        file.seek(6)
        while word := file.read(4):
            if not (length := int.from_bytes(word, "little")):  # the end of a group
                continue
            if length > 64:
                raise ReadError("Its keys are damaged.")
            key, (size,) = file.read(length).rstrip(b"\0").decode("latin-1").lower(), struct.unpack("<I", file.read(4))
            if key in ("frameheader", "framedata"):  # a group's members follow
                continue
            start = file.tell()
            check_length(request.path, start + size)
            if key == "framesamples":
                frames.append((start, size))
            values.setdefault(key, file.read(min(size, 16)))
            file.seek(start + size)
    return values, frames


def _date(stored: bytes) -> datetime.date | None:
    with contextlib.suppress(ValueError, struct.error):
        return datetime.date(*struct.unpack_from("<2H2xH", stored))
    return None


READERS.add(
    "bioptigen",
    Reader("Bioptigen .oct", (".oct",), lambda path, head: head[10:21].upper() == b"FRAMEHEADER", read_bioptigen),
)
