import sys
from pathlib import Path

import click

from octviewer.cli.shared import axes_option, device_option, for_each, model_option, scans_argument, series_option


@click.command()
@scans_argument
@model_option
@device_option
@series_option
@axes_option
def segment(scans: list[Path], model: str | None, device: str | None, series: str | None, axes: str | None) -> None:
    """Find each scan's boundaries and add them to its case. Corrections and approved B-scans stay as they are."""
    import numpy as np

    from octviewer.core.case import FLAGGED_ABOVE
    from octviewer.models.segmentation import segment_file

    def segment_one(path: Path) -> None:
        prediction, saved = segment_file(path, model, device, series, axes)
        click.echo(f"{path.name}: segmented, saved in {saved.parent}")
        flagged = prediction.doubt > FLAGGED_ABOVE
        empty = np.isnan(prediction.boundaries.rows).all((0, 2))
        for text, marked in (("check the boundaries", flagged), ("no retina found", empty)):
            if numbers := ", ".join(map(str, np.flatnonzero(marked) + 1)):
                click.echo(f"  {text} in B-scan {numbers}")

    sys.exit(for_each(scans, segment_one))
