import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from octviewer.cli.shared import (
    PATH,
    device_option,
    for_each,
    grader_option,
    json_option,
    model_option,
    names_option,
    opening_options,
    refuse_existing,
    scans_argument,
)

if TYPE_CHECKING:
    from octviewer.io.reading import Opened, Opening
    from octviewer.measures.examination import Examination
    from octviewer.study.running import Study


def _place(text: str) -> tuple[float, float]:
    bscan, column = map(float, text.split(","))
    return bscan, column


centre_option = click.option(
    "--centre", type=_place, metavar="BSCAN,COLUMN", help="Of the fovea or the disc, counted from 0."
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")


@click.command()
@scans_argument
@click.option("--out", type=PATH, help="A new CSV file for all the scans. A stopped run resumes.")
@json_option
@centre_option
@names_option
@scheduler_option
@grader_option
@model_option
@device_option
@opening_options
def measure(
    scans: list[Path],
    out: Path | None,
    as_json: bool,
    centre: tuple[float, float] | None,
    names: bool,
    scheduler: str | None,
    grader: str | None,
    model: str | None,
    device: str | None,
    opening: "Opening",
) -> None:
    """Thickness in the ETDRS grid or around the disc. A scan that lacks the boundaries is segmented first."""
    from octviewer.io.listing import files_of
    from octviewer.study.examining import Examiner

    def show(opened: "Opened") -> None:
        examined = examiner.examine(opened)
        click.echo(json.dumps(examined.as_dict()) if as_json else _as_text(examined, opened.name))

    if (scheduler and not out) or (out and as_json):
        raise click.UsageError("--scheduler needs --out, and --json goes without it.")
    examiner = Examiner(grader, model, device, centre)
    if not out:
        sys.exit(for_each(scans, opening, show))
    from octviewer.study.running import Study, Task

    study = Study(files_of(scans), out, Task(opening, examiner, names))
    refuse_existing(out, *() if study.was_begun else (study.failures, study.dictionary))
    sys.exit(follow(study, scheduler, f"The table is {out}, and {study.dictionary.name} explains it."))


def follow(study: "Study", scheduler: str | None, ending: str) -> int:
    """Run a study with its progress and problems in view, and return the exit code."""
    failed, live = 0, sys.stderr.isatty()
    for done, total, problems in study.run(scheduler):
        failed += len(problems)
        for problem in problems:
            click.echo("\r" * live + f"octviewer: {problem}", err=True)
        if live or done == total or done % max(total // 100, 1) == 0:
            click.echo("\r" * live + f"{done} of {total}", err=True, nl=not live or done == total)
    click.echo(ending + f" {failed} failed: see {study.failures.name}." * bool(failed))
    return int(bool(failed))


def _as_text(examined: "Examination", name: str) -> str:
    from octviewer.core.glaucoma import HEADLINES, percent
    from octviewer.measures.charts import LEGEND, marked, rank_mark, summary, unit_of
    from octviewer.measures.evidence_views import Finding
    from octviewer.measures.measurement import Value

    measurement, found = examined.measurement, examined.glaucoma
    lines = [f"{name}: {measurement.kind}, {examined.scan.eye or 'eye unknown'}. {measurement.quality}."]
    grids: dict[str, dict[str, dict[str, str]]] = {}
    for (grid, layer, field), value in measurement.values.items():
        text = marked(Value(value.number, value.review), "{:.0%}" if grid == "evidence" else "{:.1f}")
        short = "-".join(word[:3] for word in field.split("_")) if "_" in field else field
        grids.setdefault(grid, {}).setdefault(layer, {})[short] = text + rank_mark(
            measurement.ranks.get((grid, layer, field))
        )
    for grid, layers in grids.items():
        title = grid + f", {unit_of(measurement)}" * (grid != "evidence")
        rows = [(title, next(iter(layers.values()))), *((layer, cells.values()) for layer, cells in layers.items())]
        lines += ["", *(f"{first:17}" + "".join(f"{cell:>8}" for cell in cells) for first, cells in rows)]
    lines += ["", *(line for line in summary(measurement) if not line.startswith("Mean"))]
    if isinstance(found, Finding):
        lines.append(f"{HEADLINES[found.result.verdict]}: probability {percent(found.result.probability)}")
    reasons = {value.why: None for _, _, value in measurement.entries() if value.why}
    return "\n".join([*lines, *reasons, *filter(None, [measurement.reference]), LEGEND])
