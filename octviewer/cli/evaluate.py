import json
from pathlib import Path

import click

from octviewer.cli.shared import (
    PATH,
    axes_option,
    device_option,
    files_of,
    json_option,
    model_option,
    refuse_existing,
    scans_argument,
)
from octviewer.core.errors import OctviewerError

evaluate = click.Group("evaluate", help="Measure a model's accuracy.")


@evaluate.command()
@scans_argument
@model_option
@device_option
@json_option
def boundaries(scans: list[Path], model: str | None, device: str | None, as_json: bool) -> None:
    """The mean absolute distance (MAD) from the boundaries in the scans' own files, over all graded points."""
    import numpy as np

    from octviewer.core.boundaries import Boundaries
    from octviewer.io.readers import read
    from octviewer.measures.boundary_errors import boundary_errors
    from octviewer.models.segmentation import segment

    errors: dict[str, list[float]] = {}
    for path in files_of(scans):
        scan = read(path)
        if not scan.boundaries or scan.spacing.axial is None:
            raise OctviewerError(f"{path.name} lacks boundaries or an axial spacing of its own to measure against.")
        graded = np.isfinite(scan.boundaries.rows).any((0, 2))
        truth = Boundaries(scan.boundaries.names, scan.boundaries.rows[:, graded])
        predicted = segment(scan.replace(voxels=scan.voxels[graded], boundaries=truth), model, device)
        for name, pixels in boundary_errors(predicted, truth).items():
            errors.setdefault(name, []).extend(pixels * scan.spacing.axial)
    if not errors:
        raise OctviewerError("The scans have none of the model's boundaries.")
    errors["all"] = [error for values in errors.values() for error in values]
    mad = {name: round(float(np.mean(values)), 3) for name, values in errors.items()}
    click.echo(json.dumps({"mad_um": mad}) if as_json else "\n".join(f"{k:10}{v:6.2f} um" for k, v in mad.items()))


@evaluate.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True, type=PATH)
@click.option("--folder", type=PATH, help="Where the tables' files are. By default, beside each table.")
@click.option("--by", metavar="COLUMN", multiple=True, help="Also give the figures for each value of this column.")
@click.option("--grader", "graders", metavar="COLUMN", multiple=True, help="Compare with the diagnoses in this column.")
@click.option("--scores", metavar="COLUMN", help="Take the probabilities from this column, and run no model.")
@click.option(
    "--out", type=PATH, help="A new folder for the report, the figures as CSV, and the ROC and calibration plots."
)
@model_option
@device_option
@axes_option
@json_option
def glaucoma(
    tables: list[Path],
    folder: Path | None,
    by: list[str],
    graders: list[str],
    scores: str | None,
    out: Path | None,
    model: str | None,
    device: str | None,
    axes: str | None,
    as_json: bool,
) -> None:
    """AUROC, F1, accuracy, sensitivity and specificity, for each TABLE side by side.

    A TABLE is a CSV file with the columns file, label (glaucoma or normal) and patient.
    """
    import numpy as np

    from octviewer.io.evaluation_report import as_rows, as_text, save_report
    from octviewer.io.label_table import read_label_table, scored_set
    from octviewer.io.site import load_site
    from octviewer.measures import evaluation

    refuse_existing(out)
    site, sets = load_site(), []
    notes = [f"A probability of {site.threshold:g} or more is called glaucoma."]
    stems_differ = len({table.stem for table in tables}) == len(tables)
    for table in tables:
        rows, name = read_label_table(table), table.stem if stems_differ else str(table)
        sets.append(scored := scored_set(name, rows, by, graders))
        if scores:
            scored.probabilities[:] = [row.probability(scores) for row in rows]
            continue
        from octviewer.models.glaucoma.prediction import load_model
        from octviewer.models.glaucoma.scoring import score_rows

        loaded = load_model(model, device)
        scored.probabilities[:], seen = score_rows(loaded, rows, folder or table.parent, axes)
        if np.isnan(scored.probabilities).all():
            raise OctviewerError(f"The model refused every scan of {table.name}; octviewer predict says why.")
        if seen:
            notes.append(f"The figures for {name} are too high: the model trained on {seen} of its scans.")
    if not scores:
        prevalence = site.prevalence or loaded.card.prevalence
        notes += [f"Model {loaded.name}, assuming a prevalence of {prevalence:.0%}. Its limits:"]
        notes += [f"- {limit}" for limit in loaded.card.limits]
    lines = [line for each in sets for line in evaluation.evaluate(each, site.threshold)]
    click.echo(json.dumps({"figures": as_rows(lines), "notes": notes}) if as_json else as_text(lines, notes))
    if out:
        save_report(sets, lines, notes, out)
