import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from octviewer.cli.examining import centre_option, examiner_options, follow, scheduler_option
from octviewer.cli.shared import PATH, names_option, opening_options, refuse_existing, scans_argument

if TYPE_CHECKING:
    from octviewer.io.reading import Opening
    from octviewer.study.examining import Examiner


@click.command()
@scans_argument
@click.option(
    "--out", required=True, type=PATH, help="A new .pdf file for one scan, or a new folder. A stopped run resumes."
)
@click.option("--reviewer", default="", help="By default, whoever approved the boundaries.")
@click.option("--comment", default="")
@centre_option
@names_option
@scheduler_option
@examiner_options
@opening_options
def report(
    scans: list[Path],
    out: Path,
    reviewer: str,
    comment: str,
    names: bool,
    scheduler: str | None,
    examiner: "Examiner",
    opening: "Opening",
) -> None:
    """A one-page PDF for each scan. A folder of them also gets the table that `measure` writes."""
    from octviewer.core.atomic import write_atomically
    from octviewer.core.signature import Signature
    from octviewer.io.listing import files_of
    from octviewer.io.pseudonyms import Pseudonyms
    from octviewer.study.running import Study, Task

    files, signature = files_of(scans), Signature(reviewer, comment, names)
    if out.suffix.lower() != ".pdf":
        study = Study(files, out / "measures.csv", Task(opening, examiner, names, signature))
        refuse_existing(out / "measures.csv" if study.was_begun else out)
        sys.exit(follow(study, scheduler, f"The reports are in {out}."))
    from octviewer.io.report.eye import eye_report

    if len(files) > 1:
        raise click.UsageError("Several scans need a folder for --out.")
    refuse_existing(out)
    examined = examiner.examine(opening.open(files[0]))
    write_atomically(out, eye_report(examined, Pseudonyms().of_scan(examined.scan), signature))
    click.echo(f"The report is {out}")
