import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from octviewer.cli.shared import (
    PATH,
    device_option,
    for_each,
    grader_option,
    opening_options,
    refuse_existing,
    scans_argument,
)
from octviewer.core.errors import OctviewerError

if TYPE_CHECKING:
    from octviewer.io.reading import Opened, Opening


@click.command()
@scans_argument
@click.option("--out", required=True, type=PATH, help="A new .json file.")
@grader_option
@device_option
@opening_options
def reference(scans: list[Path], out: Path, grader: str | None, device: str | None, opening: "Opening") -> None:
    """Build normal ranges by age from your own scans of healthy eyes."""
    from octviewer.io.reference_file import save_reference
    from octviewer.measures.measurement import Measurement
    from octviewer.measures.normal_ranges import fit_reference
    from octviewer.study.examining import Examiner

    def take(opened: "Opened") -> None:
        if not (visit := opened.scan.visit).person or visit.age is None:
            raise OctviewerError(f"{opened.name}: left out, as its patient or age is unknown. See octviewer details.")
        if (examined := examiner.examine(opened)).measurement.quality.faults:
            raise OctviewerError(f"{opened.name}: left out. {examined.measurement.quality}.")
        eyes.append((examined.setting, visit.person, visit.age, examined.measurement))

    refuse_existing(out)
    examiner = Examiner(grader, device=device, glaucoma=False, reference=None)
    eyes: list[tuple[str, str, float, Measurement]] = []
    code = for_each(scans, opening, take)
    save_reference(fitted := fit_reference(eyes), out)
    for setting, lines in fitted.items():
        click.echo(f"{setting}: {max(line.people for line in lines.values())} people")
    click.echo(f"To use it: octviewer site --reference {out}")
    sys.exit(code)
