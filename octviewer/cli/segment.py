from pathlib import Path

import typer

from octviewer.cli.shared import Axes, Device, Model, Scans, Series, for_each


def segment(scans: Scans, model: Model = None, device: Device = None, series: Series = None, axes: Axes = None) -> None:
    """Find each scan's boundaries and add them to its case. Corrections and approved B-scans stay as they are."""
    from octviewer.io.case_store import CaseStore
    from octviewer.io.readers import read
    from octviewer.models.segmentation import predict

    def segment_one(path: Path) -> None:
        scan = read(path, series=series, axes=axes)
        saved = CaseStore(scan).save_prediction(predict(scan, model, device))
        typer.echo(f"{path.name}: segmented, saved in {saved.parent}")

    raise typer.Exit(for_each(scans, segment_one))
