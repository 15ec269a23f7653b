"""Options and habits that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from octviewer.core.errors import OctviewerError

Scans = Annotated[list[Path], typer.Argument(metavar="SCAN...", help="Scan files, or folders of them.")]
Series = Annotated[str | None, typer.Option(help="The array to read, where a file has several.")]
Axes = Annotated[str | None, typer.Option(help="A plain array's axes, if not bscan,depth,ascan.")]
Model = Annotated[str | None, typer.Option(help="A model's name or folder, in place of the shipped one.")]
Device = Annotated[str | None, typer.Option(help="cuda, mps or cpu. By default, the best there is.")]
Grader = Annotated[str | None, typer.Option(help="Whose corrections to use, where several people graded a scan.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def complain(error: OctviewerError) -> None:
    typer.echo(f"octviewer: {error}", err=True)


def files_of(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by its scans."""
    from octviewer.io.readers import scans_in

    files = [file for path in paths for file in (scans_in(path) if path.is_dir() else [path])]
    if not files:
        raise OctviewerError("There are no scans in that folder.")
    return files


def for_each(paths: Iterable[Path], work: Callable[[Path], None]) -> int:
    """Work on every scan and return the exit code. One that fails is reported, and the rest carry on."""
    failed = False
    for path in files_of(paths):
        try:
            work(path)
        except OctviewerError as error:
            complain(error)
            failed = True
    return int(failed)
