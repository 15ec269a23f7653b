"""A case: a scan, what models predicted for it, and one grader's work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from octviewer.core.arrays import Mask, Rows
from octviewer.core.boundaries import Boundaries, in_order, merged_names
from octviewer.core.scan import Scan

_DOUBTFUL_UM = 15


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's boundaries. `done` marks the B-scans that it reached, which is all of them unless it was stopped.

    `uncertainty` is shaped like the rows: the error that the model expects at each point, in pixels.
    `fluid_bits` has eight A-scans to a byte.
    """

    model: str
    boundaries: Boundaries
    done: Mask
    uncertainty: Rows
    fluid_bits: NDArray[np.uint8]

    @classmethod
    def blank(cls, model: str, names: Sequence[str], shape: tuple[int, ...]) -> "Prediction":
        bscans, depth, ascans = shape
        rows, bits = np.full((len(names), bscans, ascans), np.nan, np.float32), (bscans, depth, -(-ascans // 8))
        return cls(model, Boundaries(names, rows), np.zeros(bscans, bool), rows.copy(), np.zeros(bits, np.uint8))

    def fill(self, bscan: int, rows: Rows, uncertainty: Rows, fluid: Mask | None) -> None:
        self.boundaries.rows[:, bscan], self.uncertainty[:, bscan], self.done[bscan] = rows, uncertainty, True
        if fluid is not None:
            self.fluid_bits[bscan] = np.packbits(fluid, -1)

    def fluid(self, bscans: int | slice = slice(None)) -> Mask:
        """Shaped like those B-scans' voxels."""
        return np.unpackbits(self.fluid_bits[bscans], -1, self.boundaries.rows.shape[2]).view(bool)

    def disc(self) -> Mask:
        """(B-scan, A-scan): where the retina has a surface and no layers."""
        known = np.isfinite(self.boundaries.rows)
        disc: Mask = known[0] & ~known[1:].any(0)
        return disc


class Status(Enum):
    EMPTY = "No boundaries"
    FROM_FILE = "From the file, unreviewed"
    PREDICTED = "Predicted, unreviewed"
    CORRECTED = "Corrected, not approved"
    APPROVED = "Approved"


@dataclass(frozen=True, eq=False)
class Label:
    """One B-scan's boundaries, (boundary, A-scan). `model` is what they began as; None is the scan's own file."""

    names: tuple[str, ...]
    rows: Rows
    model: str | None
    corrected: bool = False
    approved: bool = False

    def aligned(self, names: tuple[str, ...]) -> Rows:
        """The rows of `names`, unknown for those that this label lacks."""
        rows = np.full((len(names), self.rows.shape[1]), np.nan, np.float32)
        rows[[names.index(name) for name in self.names]] = self.rows
        return rows

    @property
    def status(self) -> Status:
        if self.approved:
            return Status.APPROVED
        if self.corrected:
            return Status.CORRECTED
        if np.isnan(self.rows).all():
            return Status.EMPTY
        return Status.PREDICTED if self.model else Status.FROM_FILE


class Case:
    """`predictions` are oldest first. `labels` holds a whole copy of each B-scan that the grader corrected or
    approved, so that no later prediction can change it."""

    def __init__(
        self, scan: Scan, predictions: Iterable[Prediction] = (), labels: Mapping[int, Label] | None = None
    ) -> None:
        self.scan = scan
        self.predictions = list(predictions)
        self.labels = dict(labels or {})

    def prediction(self, bscan: int) -> Prediction | None:
        """The newest that reached the B-scan."""
        return next((prediction for prediction in reversed(self.predictions) if prediction.done[bscan]), None)

    def baseline(self, bscan: int) -> Label:
        """The B-scan without the grader's work: the newest prediction that has it, or else the file's boundaries."""
        newest = self.prediction(bscan)
        boundaries, model = (newest.boundaries, newest.model) if newest else (self.scan.boundaries, None)
        return Label(boundaries.names, in_order(boundaries.rows[:, bscan]), model)

    def label(self, bscan: int) -> Label:
        """The B-scan as it is shown and exported."""
        own = self.labels.get(bscan)
        if own and own.approved:
            return own
        baseline = self.baseline(bscan)
        return _completed(own, baseline) if own else baseline

    def doubtful(self, bscan: int) -> Mask:
        """(A-scan,): the columns that a person should check. Where the spacing is unknown, it is taken as usual."""
        prediction, own = self.prediction(bscan), self.labels.get(bscan)
        if prediction is None or (own and own.approved):
            return np.zeros(self.scan.voxels.shape[2], bool)
        return np.asarray((prediction.uncertainty[:, bscan] * (self.scan.spacing.axial or 3.87) > _DOUBTFUL_UM).any(0))

    def flagged(self, bscan: int) -> bool:
        return bool(self.doubtful(bscan).mean() > 0.05)

    def boundaries(self) -> Boundaries:
        """Every B-scan's label."""
        labels = [self.label(bscan) for bscan in range(len(self.scan.voxels))]
        names = merged_names(*dict.fromkeys(label.names for label in labels))
        return Boundaries(names, np.stack([label.aligned(names) for label in labels], axis=1))


def _completed(own: Label, baseline: Label) -> Label:
    """A correction, with the boundaries that only a later prediction has fitted in between its own."""
    if set(baseline.names) <= set(own.names):
        return own
    names = merged_names(own.names, baseline.names)
    fixed = own.aligned(names)
    ceiling, floor = np.fmax.accumulate(fixed), np.fmin.accumulate(fixed[::-1])[::-1]
    predicted = baseline.aligned(names)
    fitted = np.where(np.isnan(predicted), predicted, np.fmin(np.fmax(predicted, ceiling), floor))
    rows = np.where(np.isin(names, own.names)[:, None], fixed, fitted)
    return replace(own, names=names, rows=rows, model=baseline.model)
