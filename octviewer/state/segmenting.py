"""Segmenting the open scan in the worker, a B-scan at a time."""

from functools import partial

from octviewer.core.case import Prediction
from octviewer.state.document import Document
from octviewer.state.jobs import Steps
from octviewer.state.worker import Worker

_ASSUME, _PREDICT = (f"octviewer.models.segmentation:{name}" for name in ("assumed_spacing", "predict_layers"))


class Segmenting:
    """Fills a new prediction, always with the B-scan nearest to the one in view, and keeps however much it got."""

    def __init__(self, document: Document, worker: Worker, model: str | None) -> None:
        self._document, self._worker, self._model = document, worker, model
        self._prediction: Prediction | None = None

    def steps(self) -> Steps:
        scan = self._document.scan
        if not (scan.spacing.axial and scan.spacing.lateral):
            scan = scan.replace(spacing=self._worker.call(_ASSUME, scan, self._model))
        left = set(range(len(scan.voxels)))
        while left:
            yield len(scan.voxels) - len(left), len(scan.voxels)
            left.remove(bscan := min(left, key=lambda other: abs(other - self._document.bscan)))
            one = scan.unlabelled(voxels=scan.voxels[bscan])
            yield partial(self._take, bscan, self._worker.call(_PREDICT, one, self._model))

    def finish(self) -> None:
        if self._worker.busy in (_ASSUME, _PREDICT):
            self._worker.stop()
        if self._prediction:
            self._document.keep(self._prediction)

    def _take(self, bscan: int, part: Prediction) -> None:
        if self._prediction is None:
            self._prediction = Prediction.blank(part.model, part.boundaries.names, self._document.scan.voxels.shape)
            self._document.case.predictions.append(self._prediction)
        self._prediction.fill(
            self._document.scan, bscan, part.boundaries.rows[:, 0], part.uncertainty[:, 0], part.fluid(0)
        )
        self._document.changed.emit(bscan)
