"""A scan as named arrays: the layout that npz and HDF5 files share, going out and coming in."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ReadError, SeveralSeries
from octviewer.core.scan import Scan, Spacing
from octviewer.io.readers import check_size


def to_arrays(scan: Scan) -> dict[str, Any]:
    return {
        "images": scan.voxels,
        "rows": scan.boundaries.rows,
        "names": np.array(scan.boundaries.names, str),
        "scan_facts": np.array(json.dumps(scan.facts())),
    } | ({} if scan.fluid is None else {"fluid": scan.fluid})


def from_arrays(
    shapes: Mapping[str, tuple[int, ...]], load: Callable[[str], Any], series: str | None
) -> tuple[Scan, str]:
    """The scan among a file's arrays, and its array's name: `series`, 'images', or the only one that could be it."""
    volumes = [name for name, shape in shapes.items() if len(shape) == 3]
    pictures = [name for name, shape in shapes.items() if len(shape) == 2]
    likely = ["images"] if "images" in shapes else volumes or pictures
    choices = likely if series is None else [series.lstrip("/")]
    if not volumes + pictures:
        raise ReadError("It holds no array of two or three dimensions.")
    if len(choices) > 1:
        raise SeveralSeries(choices)
    if (name := choices[0]) not in shapes:
        raise ReadError(f"It has no series {series!r}, only: {', '.join(volumes + pictures)}.")
    check_size(shapes[name])
    fields: dict[str, Any] = {}
    if name == "images" and {"rows", "names"} <= shapes.keys():
        fields["boundaries"] = Boundaries(load("names"), load("rows"))
        fields["gradings"] = {"The file": fields["boundaries"]} if fields["boundaries"] else None
    if name == "images" and "scan_facts" in shapes:
        fields |= json.loads(str(load("scan_facts")))
        fields["fluid"] = load("fluid") if "fluid" in shapes else None
        fields["spacing"] = Spacing(**fields.pop("spacing_um"))
    return Scan(load(name), **fields), name
