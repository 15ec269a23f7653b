import sys
from pathlib import Path

import click

from octviewer.cli.shared import PATH, axes_option, model_option, series_option


@click.command()
@click.argument("path", metavar="[SCAN | FOLDER]", required=False, type=PATH)
@click.option("--demo", is_flag=True, help="Open synthetic eyes.")
@click.option("--grader", help="Whose corrections these are. By default, your login.")
@click.option("--blind", is_flag=True, help="Show no other grader's boundaries, nor the file's own.")
@model_option
@series_option
@axes_option
def view(
    path: Path | None,
    demo: bool,
    blind: bool,
    grader: str | None,
    model: str | None,
    series: str | None,
    axes: str | None,
) -> None:
    """Open the window. The word "view" may be left out."""
    from octviewer.gui.app import run

    sys.exit(run(path, demo=demo, blind=blind, grader=grader, model=model, series=series, axes=axes))
