import sys
from pathlib import Path

import click

from octviewer.cli.shared import PATH, axes_option, for_each, grader_option, scans_argument, series_option


@click.command()
@scans_argument
@click.option("--out", required=True, type=PATH, help="The folder to write into. Nothing in it is replaced.")
@click.option("--format", default="npz", help="npz, hdf5 or tiff.")
@click.option("--include-unreviewed", is_flag=True, help="Also export B-scans that nobody approved.")
@grader_option
@series_option
@axes_option
def export(
    scans: list[Path],
    out: Path,
    format: str,
    include_unreviewed: bool,
    grader: str | None,
    series: str | None,
    axes: str | None,
) -> None:
    """Export the approved B-scans with their labels, under pseudonyms, with a manifest."""
    from octviewer.io.case_store import open_case
    from octviewer.io.exporting import exporting
    from octviewer.io.readers import read

    def export_one(path: Path) -> None:
        if not batch.add(open_case(read(path, series=series, axes=axes), grader)):
            click.echo(
                f"{path.name}: left out, as no B-scan {'has boundaries' if include_unreviewed else 'is approved'}"
            )

    with exporting(out, format.lower(), include_unreviewed) as batch:
        code = for_each(scans, export_one)
    click.echo(f"Exported {batch.summary()} to {out}")
    sys.exit(code)
