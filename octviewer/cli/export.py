from pathlib import Path
from typing import Annotated

import typer

from octviewer.cli.shared import Axes, Grader, Scans, Series, for_each


def export(
    scans: Scans,
    out: Annotated[Path, typer.Option(help="The folder to write into. Nothing in it is replaced.")],
    format: Annotated[str, typer.Option(help="npz, hdf5 or tiff.")] = "npz",
    include_unreviewed: Annotated[
        bool, typer.Option("--include-unreviewed", help="Also export B-scans that nobody approved.")
    ] = False,
    grader: Grader = None,
    series: Series = None,
    axes: Axes = None,
) -> None:
    """Export the approved B-scans with their labels, under pseudonyms, with a manifest."""
    from octviewer.io.case_store import open_case
    from octviewer.io.exporting import exporting
    from octviewer.io.readers import read

    def export_one(path: Path) -> None:
        if not batch.add(open_case(read(path, series=series, axes=axes), grader)):
            typer.echo(
                f"{path.name}: left out, as no B-scan {'has boundaries' if include_unreviewed else 'is approved'}"
            )

    with exporting(out, format.lower(), include_unreviewed) as batch:
        code = for_each(scans, export_one)
    typer.echo(f"Exported {batch.summary()} to {out}")
    raise typer.Exit(code)
