"""Heidelberg Spectralis raw exports: a header, the fundus image, then each B-scan after a header of its own."""

import contextlib
import datetime
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.arrays import Floats
from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ReadError
from octviewer.core.scan import Eye, Orientation, Pattern, Scan, Spacing, Visit
from octviewer.io.readers import READERS, Reader, check_size


def _record(size: int, **fields: tuple[Any, int]) -> np.dtype[np.void]:
    """A record of `size` bytes, from each field's type and offset."""
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


_HEADER = _record(
    2048,
    ascans=("<u4", 12),
    bscans=("<u4", 16),
    depth=("<u4", 20),
    lateral_mm=("<f8", 24),
    bscan_mm=("<f8", 32),
    axial_mm=("<f8", 40),
    fundus_size=("2<u4", 48),
    eye=("S4", 84),
    exam_time=("<i8", 88),
    pattern=("<u4", 96),
    bscan_header_size=("<u4", 100),
    patient=("S21", 140),
    birth_day=("<f8", 164),
)
_PATTERNS: dict[int, Pattern] = {1: "line", 2: "circle", 3: "raster", 4: "raster", 5: "radial", 6: "radial"}
_EYES: dict[bytes, Eye] = {b"OD": "OD", b"OS": "OS"}
_SLOTS = {
    "ILM": 0,
    "RNFL-GCL": 2,
    "GCL-IPL": 3,
    "IPL-INL": 4,
    "INL-OPL": 5,
    "OPL-ONL": 6,
    "ELM": 8,
    "IS-OS": 14,
    "OS-RPE": 16,
    "BM": 1,
}
_INVALID = 3e38


def read_vol(path: Path, series: str | None) -> tuple[Scan, None]:
    size = path.stat().st_size
    if size < _HEADER.itemsize:
        raise ReadError("It is cut short within its header.")
    header = np.fromfile(path, _HEADER, 1)[0]
    bscans, depth, ascans = shape = tuple(int(header[name]) for name in ("bscans", "depth", "ascans"))
    check_size(shape)
    start = _HEADER.itemsize + int(header["fundus_size"].prod(dtype=np.uint64))
    pixels_at = int(header["bscan_header_size"])
    stride = pixels_at + 4 * depth * ascans
    if size < start + bscans * stride:
        raise ReadError(f"It is cut short: it has {size:,} of the {start + bscans * stride:,} bytes that it should.")
    layout = _record(
        stride,
        ends_mm=("(2,2)<f8", 16),
        slots=("<u4", 48),
        slots_at=("<u4", 52),
        header=(("u1", pixels_at), 0),
        pixels=(("<f4", (depth, ascans)), pixels_at),
    )
    voxels, ends = np.empty(shape, np.uint8), np.empty((bscans, 2, 2))
    rows = np.full((max(_SLOTS.values()) + 1, bscans, ascans), np.nan, np.float32)
    with path.open("rb") as file:
        file.seek(start)
        for index in range(bscans):
            bscan = np.frombuffer(file.read(stride), layout)[0]
            # The fourth root of the stored intensity is what the scanner's own software shows.
            pixels = np.where(bscan["pixels"] < _INVALID, bscan["pixels"], 0).clip(0, 1)
            voxels[index], ends[index] = np.sqrt(np.sqrt(pixels)) * 255 + 0.5, bscan["ends_mm"]
            slots = min(int(bscan["slots"]), len(rows))
            stored = np.frombuffer(bscan["header"], "<f4", slots * ascans, int(bscan["slots_at"])).reshape(-1, ascans)
            rows[:slots, index] = np.where(np.abs(stored) < _INVALID, stored, np.nan)
    pattern = _PATTERNS.get(int(header["pattern"]), "line" if bscans == 1 else "raster")
    across, down = ends[0, 1] - ends[0, 0]
    horizontal = pattern in ("raster", "line") and abs(across) > abs(down)
    if horizontal and across < 0:  # A-scan 0 belongs on the left of the fundus view
        voxels, rows = voxels[..., ::-1], rows[..., ::-1]
    known = {name: rows[slot] for name, slot in _SLOTS.items() if np.isfinite(rows[slot]).any()}
    axial, lateral, between = (float(header[f"{axis}_mm"]) * 1000 or None for axis in ("axial", "lateral", "bscan"))
    scan = Scan(
        voxels,
        Spacing(axial, lateral, between if pattern == "raster" and bscans > 1 else None),
        _EYES.get(bytes(header["eye"])[:2]),
        pattern,
        orientation=_orientation(ends) if horizontal and pattern == "raster" else None,
        scanner="Spectralis",
        boundaries=Boundaries.from_mapping(known, bscans, ascans),
        visit=_visit(header),
    )
    return scan, None


def _orientation(ends: Floats) -> Orientation | None:
    """From the B-scans' ends on the fundus image, (B-scan, start or end, x or y), where y grows towards inferior."""
    descent = ends[-1, 0, 1] - ends[0, 0, 1]
    return "superior-first" if descent > 0 else "inferior-first" if descent < 0 else None


def _visit(header: np.void) -> Visit:
    date = age = None
    with contextlib.suppress(OverflowError, ValueError):  # anonymisers leave nonsense in the dates
        if header["exam_time"] > 0:  # in tenths of a microsecond
            date = datetime.date(1601, 1, 1) + datetime.timedelta(microseconds=int(header["exam_time"]) // 10)
            if header["birth_day"] > 0:
                born = datetime.date(1899, 12, 30) + datetime.timedelta(days=float(header["birth_day"]))
                age = (date - born).days / 365.25
    return Visit(bytes(header["patient"]).split(b"\0")[0].decode("latin-1").strip() or None, date, age)


READERS.add("vol", Reader("Heidelberg .vol", (".vol",), (b"HSF-OCT-",), read_vol))
