import json
from pathlib import Path
from typing import Annotated

import typer

from octviewer.cli.shared import Axes, Json, Series


def info(
    path: Annotated[Path, typer.Argument(metavar="SCAN")],
    as_json: Json = False,
    series: Series = None,
    axes: Axes = None,
) -> None:
    """Describe a scan. Nothing that identifies the patient is printed."""
    from octviewer.io.readers import read

    scan = read(path, series=series, axes=axes)
    assert scan.source
    facts = {"format": scan.source.format, "shape": scan.voxels.shape, "dtype": scan.voxels.dtype.name}
    facts |= scan.facts() | {"boundaries": scan.boundaries.names}
    if as_json:
        typer.echo(json.dumps(facts))
        return
    facts["shape"] = "{} B-scans x {} deep x {} A-scans".format(*scan.voxels.shape)
    facts["spacing_um"] = scan.spacing.describe()
    facts["synthetic"] = "yes" if scan.synthetic else "no"
    facts["boundaries"] = ", ".join(scan.boundaries.names) or "none"
    for name, value in facts.items():
        typer.echo(f"{name.replace('_um', ' (um)'):14}{value or 'unknown'}")
