"""Options and habits that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from octviewer.core.errors import OctviewerError

PATH = click.Path(path_type=Path, readable=False)

scans_argument = click.argument("scans", metavar="SCAN...", nargs=-1, required=True, type=PATH)
series_option = click.option("--series", help="The array to read, where a file has several.")
axes_option = click.option("--axes", help="A plain array's axes, if not bscan,depth,ascan.")
model_option = click.option("--model", help="A model's name or folder, in place of the shipped one.")
device_option = click.option("--device", help="cuda, mps or cpu. By default, the best there is.")
grader_option = click.option("--grader", help="Whose corrections to use, where several people graded a scan.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def complain(error: Exception) -> None:
    click.echo(f"octviewer: {error}", err=True)


def refuse_existing(*paths: Path | None) -> None:
    """Outputs replace nothing. An empty folder may be used."""
    for path in paths:
        if path and path.exists() and (path.is_file() or any(path.iterdir())):
            raise OctviewerError(f"{path} already exists, and would be replaced. Choose another name.")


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
