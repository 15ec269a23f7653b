import json
from pathlib import Path

import click

from octviewer.cli.shared import device_option, files_of, json_option, model_option, scans_argument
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
