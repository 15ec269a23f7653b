"""The command line, one module a command. Commands import their work when they run, so that --help is quick."""

import sys
from collections.abc import Callable

import typer

from octviewer.cli import evaluate, export, info, segment, train, view
from octviewer.cli.shared import complain
from octviewer.core.errors import OctviewerError

app = typer.Typer(
    help="View, segment and correct retinal OCT volumes. Without a command, the window opens: "
    "octviewer [SCAN | FOLDER | --demo].",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "view": view.view,
    "info": info.info,
    "segment": segment.segment,
    "export": export.export,
}
_GROUPS = {"train": train.app, "evaluate": evaluate.app}
for name, command in _COMMANDS.items():
    app.command(name)(command)
for name, group in _GROUPS.items():
    app.add_typer(group, name=name)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*_COMMANDS, *_GROUPS, "-h", "--help"):
        arguments.insert(0, "view")
    try:
        app(arguments, prog_name="octviewer")
    except OctviewerError as error:
        complain(error)
        sys.exit(1)
