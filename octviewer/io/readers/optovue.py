"""Optovue's .oct: floats without a header, shaped by the .txt file beside it or else by the protocol in its name."""

import re
from pathlib import Path
from typing import cast

from octviewer.core.errors import ReadError
from octviewer.core.scan import Eye, Scan, Spacing
from octviewer.io.readers import READERS, Reader, Request, beside, check_length, check_size

_PROTOCOLS = {"3d disc": (106, 768, 513), "hd angio": (400, 640, 400), "angio retina": (304, 640, 304)}
_AXIAL = Spacing(3.071, nominal=True)


def read_optovue(request: Request) -> Scan:
    path, description = request.path, beside(request.path, request.path.stem + ".txt")
    if request.array(0, "S4") == b"PK\x03\x04":
        raise ReadError("It is a Thorlabs file, which octviewer does not read. Export it as TIFF.")
    words = description.read_text("latin-1") if description else ""
    depths = re.findall(r"Window Height\D*(\d+)", words)
    parts = re.findall(r"Scan Length\D*(\d+).*\n.*Scan Usage\D*(\d+)", words)
    shapes = [(int(bscans), int(depths[0]), int(ascans)) for ascans, bscans in parts] if depths else []
    if not (shapes := shapes or [shape for name, shape in _PROTOCOLS.items() if name in path.stem.lower()][:1]):
        raise ReadError("It is no Bioptigen file, and an Optovue file needs the .txt file of the same name beside it.")
    starts = [0]
    for shape in shapes:
        check_size(shape)
        starts.append(starts[-1] + 4 * shape[0] * shape[1] * shape[2])
    check_length(path, starts[-1])
    choices = {str(number): f"{shape[0]} B-scans of {shape[2]} A-scans" for number, shape in enumerate(shapes, 1)}
    start, (bscans, depth, ascans) = starts[chosen := int(request.choose(choices)) - 1], shapes[chosen]
    eye = re.search(r"Eye Scanned.*\b(O[DS])\b", words)
    return Scan(
        request.stack(bscans, lambda b: request.array(start + 4 * b * depth * ascans, "<f4", (ascans, depth)).T[::-1]),
        None if parts else _AXIAL,
        cast(Eye, eye[1]) if eye else None,
        scanner="Optovue",
    )


def _recognises(path: Path, head: bytes) -> bool:
    return bool(head) and path.suffix.lower() == ".oct"


READERS.add("optovue", Reader("Optovue .oct", (".oct",), _recognises, read_optovue, rank=-1))
