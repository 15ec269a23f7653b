from pathlib import Path
from typing import Annotated

import typer

from octviewer.cli.shared import Axes, Model, Series


def view(
    path: Annotated[Path | None, typer.Argument(metavar="[SCAN | FOLDER]")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open synthetic eyes.")] = False,
    grader: Annotated[str | None, typer.Option(help="Whose corrections these are. By default, your login.")] = None,
    model: Model = None,
    series: Series = None,
    axes: Axes = None,
) -> None:
    """Open the window. The word "view" may be left out."""
    from octviewer.gui.app import run

    raise typer.Exit(run(path, demo=demo, grader=grader, model=model, series=series, axes=axes))
