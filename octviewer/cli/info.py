import json
from pathlib import Path

import click

from octviewer.cli.shared import PATH, axes_option, json_option, series_option


@click.command()
@click.argument("path", metavar="SCAN", type=PATH)
@json_option
@series_option
@axes_option
def info(path: Path, as_json: bool, series: str | None, axes: str | None) -> None:
    """Describe a scan. Nothing that identifies the patient is printed."""
    from octviewer.io.readers import read

    scan = read(path, series=series, axes=axes)
    assert scan.source
    facts = {"format": scan.source.format, "shape": scan.voxels.shape, "dtype": scan.voxels.dtype.name}
    facts |= scan.facts() | {"boundaries": scan.boundaries.names}
    if as_json:
        click.echo(json.dumps(facts))
        return
    facts["shape"] = "{} B-scans x {} deep x {} A-scans".format(*scan.voxels.shape)
    facts["spacing_um"] = scan.spacing.describe()
    facts["synthetic"] = "yes" if scan.synthetic else "no"
    facts["boundaries"] = ", ".join(scan.boundaries.names) or "none"
    for name, value in facts.items():
        click.echo(f"{name.replace('_um', ' (um)'):14}{value or 'unknown'}")
