"""Segmenting the open scan in the worker, a B-scan at a time."""

from functools import partial

import numpy as np

from octviewer.core.boundaries import Boundaries
from octviewer.core.case import Prediction
from octviewer.state.document import Document
from octviewer.state.jobs import Steps
from octviewer.state.worker import Worker


class Segmenting:
    """Fills a new prediction, always with the B-scan nearest to the one in view, and keeps however much it got."""

    def __init__(self, document: Document, worker: Worker, model: str | None) -> None:
        self._document, self._worker, self._model = document, worker, model
        self._prediction: Prediction | None = None

    def steps(self) -> Steps:
        scan = self._document.scan
        left = set(range(len(scan.voxels)))
        while left:
            yield len(scan.voxels) - len(left), len(scan.voxels)
            left.remove(bscan := min(left, key=lambda other: abs(other - self._document.bscan)))
            one = scan.replace(voxels=scan.voxels[bscan], boundaries=None)
            yield partial(
                self._take, bscan, self._worker.call("octviewer.models.segmentation:predict", one, self._model)
            )

    def finish(self) -> None:
        if self._worker.busy:
            self._worker.stop()
        if self._prediction:
            self._document.keep(self._prediction)

    def _take(self, bscan: int, part: Prediction) -> None:
        if self._prediction is None:
            bscans, _, ascans = self._document.scan.voxels.shape
            empty = Boundaries(part.boundaries.names, np.full((len(part.boundaries), bscans, ascans), np.nan))
            self._prediction = Prediction(part.model, empty, np.zeros(bscans, bool))
            self._document.case.predictions.append(self._prediction)
        self._prediction.boundaries.rows[:, bscan] = part.boundaries.rows[:, 0]
        self._prediction.done[bscan] = True
        self._document.changed.emit(bscan)
