import json

import typer

from octviewer.cli.shared import Device, Json, Model, Scans, files_of
from octviewer.core.errors import OctviewerError

app = typer.Typer(help="Measure a model's accuracy.", no_args_is_help=True)


@app.command()
def boundaries(scans: Scans, model: Model = None, device: Device = None, as_json: Json = False) -> None:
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
    typer.echo(json.dumps({"mad_um": mad}) if as_json else "\n".join(f"{k:10}{v:6.2f} um" for k, v in mad.items()))
