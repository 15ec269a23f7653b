"""A case: a scan, what models predicted for it, and one grader's work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from octviewer.core.arrays import Mask, Rows
from octviewer.core.boundaries import Boundaries, in_order, merged_names
from octviewer.core.scan import Scan


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model's boundaries. `done` marks the B-scans that it reached, which is all of them unless it was stopped."""

    model: str
    boundaries: Boundaries
    done: Mask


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

    def baseline(self, bscan: int) -> Label:
        """The B-scan without the grader's work: the newest prediction that has it, or else the file's boundaries."""
        newest = next((prediction for prediction in reversed(self.predictions) if prediction.done[bscan]), None)
        boundaries, model = (newest.boundaries, newest.model) if newest else (self.scan.boundaries, None)
        return Label(boundaries.names, in_order(boundaries.rows[:, bscan]), model)

    def label(self, bscan: int) -> Label:
        """The B-scan as it is shown and exported."""
        own = self.labels.get(bscan)
        if own and own.approved:
            return own
        baseline = self.baseline(bscan)
        return _completed(own, baseline) if own else baseline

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
