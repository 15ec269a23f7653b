"""The open scan: its case, the B-scan in view, and every way of changing its labels."""

from dataclasses import replace
from functools import partial

from psygnal import Signal

from octviewer.core.case import Case, Label, Prediction, Status
from octviewer.core.errors import NotApplicable
from octviewer.core.history import History
from octviewer.core.scan import Scan
from octviewer.io.case_store import CaseStore
from octviewer.measures.evidence_views import Picture
from octviewer.measures.overview import en_face, grey_range, retina_rows
from octviewer.state.autosave import Autosave
from octviewer.state.finding import Finding


class Document:
    stepped = Signal()
    changed = Signal(int)
    """The label of this B-scan changed."""
    picked = Signal()
    assessed = Signal()

    def __init__(self, scan: Scan, grader: str | None, autosave: Autosave) -> None:
        self.scan = scan
        self.store = CaseStore(scan)
        self.case = self.store.load(grader)
        self.history = History(self.case)
        self.bscan = len(scan.voxels) // 2
        self.en_face = en_face(scan.voxels)
        self.retina_rows = retina_rows(scan.voxels)
        self.grey_range = grey_range(scan.voxels)
        self.place: tuple[int, int, int] | None = None
        self.glaucoma: Finding | NotApplicable | None = None
        self._autosave = autosave

    @property
    def label(self) -> Label:
        """That of the B-scan in view."""
        return self.case.label(self.bscan)

    @property
    def picture(self) -> Picture | None:
        return self.glaucoma.picture if isinstance(self.glaucoma, Finding) else None

    def snapshot(self) -> Case:
        """The case as it is now, for a job to read while editing goes on."""
        return Case(self.scan, self.case.predictions, self.case.labels)

    def go_to(self, bscan: int) -> None:
        bscan = min(max(bscan, 0), len(self.scan.voxels) - 1)
        if bscan != self.bscan:
            self.bscan = bscan
            self.stepped.emit()

    def pick(self, bscan: int, row: int, column: int) -> None:
        """Mark a voxel in every view."""
        if all(0 <= index < count for index, count in zip((bscan, row, column), self.scan.voxels.shape, strict=True)):
            self.place = bscan, row, column
            self.go_to(bscan)
            self.picked.emit()

    def take(self, glaucoma: Finding | NotApplicable) -> None:
        self.glaucoma = glaucoma
        self.assessed.emit()

    def correct(self, bscan: int, label: Label) -> None:
        """Put a corrected label in place. A change withdraws the approval."""
        self._do(bscan, replace(label, corrected=True, approved=False))

    def approve(self, approved: bool = True) -> None:
        label = self.label
        if label.approved != approved and label.status is not Status.EMPTY:
            self._do(self.bscan, replace(label, approved=approved) if approved or label.corrected else None)

    def revert(self) -> None:
        if self.bscan in self.case.labels:
            self._do(self.bscan, None)

    def undo(self) -> None:
        if self.history.done:
            self._show_and_save(self.history.undo())

    def redo(self) -> None:
        if self.history.undone:
            self._show_and_save(self.history.redo())

    def keep(self, prediction: Prediction) -> None:
        self._autosave.request(prediction, partial(self.store.save_prediction, prediction))

    def _do(self, bscan: int, label: Label | None) -> None:
        self.history.do(bscan, label)
        self._show_and_save(bscan)

    def _show_and_save(self, bscan: int) -> None:
        self._autosave.request(self.store, partial(self.store.save_labels, dict(self.case.labels)))
        self.go_to(bscan)
        self.changed.emit(bscan)
