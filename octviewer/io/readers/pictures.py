"""A picture as one B-scan, and a folder of numbered pictures as a scan."""

import contextlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.errors import ReadError
from octviewer.core.scan import Scan
from octviewer.io.readers import READERS, Reader, Request

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
_NUMBER = re.compile(r"(\d+)")


def load_picture(path: Path) -> Pixels:
    from PIL import Image

    try:
        with Image.open(path, formats=("PNG", "JPEG", "BMP", "TIFF")) as picture:
            if len(picture.getbands()) == 1 and picture.mode not in ("P", "1"):
                return np.asarray(picture)
            return np.asarray(picture.convert("RGB").convert("L"))
    except Exception as error:  # Pillow raises errors of many types
        raise ReadError(f"The picture {path.name} is damaged or cut short.") from error


def picture_names(names: Iterable[str]) -> list[str]:
    """Those that are named like pictures, with 2 before 10."""
    chosen = (name for name in names if name.lower().endswith(SUFFIXES) and name[0] != ".")
    return sorted(chosen, key=lambda name: [int(x) if x.isdecimal() else x for x in _NUMBER.split(name.lower())])


def series_in(folder: Path, names: list[str]) -> dict[str, list[Path]]:
    """The pictures whose names differ only in one number, by that name, if few others lie among them."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        parts = _NUMBER.split(Path(name).stem.lower())
        for place in range(1, len(parts), 2):
            found["".join([*parts[:place], "#", *parts[place + 1 :]])][name] = int(parts[place])
    series: dict[str, list[Path]] = {}
    for title, members in sorted(found.items(), key=lambda item: -len(item[1])):
        if len(members) < max(2, len(names) / 5):
            break
        if max(members.values()) - min(members.values()) > 30 * len(members):  # they are IDs, and count nothing
            continue
        paths = [folder / name for name in members]
        if not any(set(paths) & set(others) for others in series.values()) and (alike := _alike(paths)):
            series[title] = alike
    taken = sum(map(len, series.values()))
    return series if len(names) - taken <= max(3, taken / 10) else {}


def _alike(paths: list[Path]) -> list[Path]:
    """Less one of another size at either end, as a fundus image is; or none, unless most are of one size."""
    usual = _size(paths[len(paths) // 2])
    sample = paths[:: max(len(paths) // 8, 1)]
    if not usual or Counter(map(_size, sample))[usual] < max(2, len(sample) - 2):
        return []
    return [path for path in paths if path not in (paths[0], paths[-1]) or _size(path) in (usual, None)]


def _size(path: Path) -> tuple[int, ...] | None:
    """Empty for a stack of pages, and None for a damaged file."""
    from PIL import Image

    with contextlib.suppress(Exception), Image.open(path) as picture:
        return () if getattr(picture, "is_animated", False) else picture.size
    return None


def read_pictures(request: Request) -> Scan:
    if not (names := picture_names(path.name for path in request.path.iterdir())):
        raise ReadError("It is a folder without pictures; choose a scan inside it.")
    if series := series_in(request.path, names):
        paths = series[request.choose({title: f"{len(paths)} pictures" for title, paths in series.items()})]
        request.series = request.series if len(series) > 1 else None  # renaming the pictures keeps the case
    else:
        paths = [request.path / name for name in names]
        if len(set(map(_size, paths)) - {None}) > 1 or _size(paths[0]) == ():
            raise ReadError("Its pictures differ in size or have several pages, so they are not one scan's B-scans.")
    request.uses(*paths)
    scan = Scan(request.stack(len(paths), lambda bscan: load_picture(paths[bscan])))
    if series and (missing := (slots := _slots(paths))[-1] + 1 - len(paths)) > 0:
        return scan.replace(slots=slots, remarks=(f"The numbering skips {missing}. Each picture keeps its place.",))
    return scan


def _slots(paths: list[Path]) -> list[int]:
    """A series' numbers from 0, in their common step, so that 10, 20, 40 is 0, 1, 3."""
    numbers = [[int(number) for number in _NUMBER.findall(path.stem)] for path in paths]
    counts = [sum(own) - sum(numbers[0]) for own in numbers]  # only one of a name's numbers changes
    step = math.gcd(*counts) or 1
    return [count // step for count in counts]


def _is_picture(path: Path, head: bytes) -> bool:
    return head.startswith((b"\x89PNG", b"\xff\xd8\xff")) or (head[:2], head[6:10]) == (b"BM", bytes(4))


READERS.add(
    "picture", Reader("PNG, JPEG or BMP", SUFFIXES, _is_picture, lambda request: Scan(load_picture(request.path)))
)
READERS.add("pictures", Reader("Folder of pictures", (), lambda path, head: not head, read_pictures, rank=-1))
