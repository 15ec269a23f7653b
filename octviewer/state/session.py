"""Everything that the window can do, without the window."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from psygnal import Signal

from octviewer.core.errors import CaseError, OctviewerError, ReadError, SeveralSeries
from octviewer.core.scan import Scan
from octviewer.io.case_store import open_case
from octviewer.io.exporting import exporting
from octviewer.io.lessons import Retraining
from octviewer.io.progress import Progress
from octviewer.io.readers import read, scans_in
from octviewer.io.site import load_site, save_site, share
from octviewer.measures.agreement import middle
from octviewer.state.ahead import AHEAD, Ahead, awaits_segmenting
from octviewer.state.autosave import Autosave
from octviewer.state.document import Document
from octviewer.state.finding import find
from octviewer.state.jobs import Jobs, Post, Steps
from octviewer.state.retraining import Retrainer
from octviewer.state.segmenting import Segmenting
from octviewer.state.worker import Worker
from octviewer.state.worklist import Worklist

if TYPE_CHECKING:
    from octviewer.augment.recipes import Recipe

OPENING, SEGMENTING, ASSESSING, EXPORTING = "Opening", "Segmenting", "Predicting glaucoma", "Exporting"
ADJUDICATED = "Adjudicated"


class Session:
    opened = Signal(Document)
    told = Signal(str)
    failed = Signal(OctviewerError)
    device_found = Signal(str)
    series_needed = Signal(Path, list)

    def __init__(
        self,
        post: Post,
        grader: str | None = None,
        model: str | None = None,
        axes: str | None = None,
        blind: bool = False,
    ) -> None:
        self.grader, self._model, self._axes = grader, model, axes
        self.document: Document | None = None
        self.blind, self.worklist = blind, Worklist()
        self.jobs, self.autosave, self.worker = Jobs(post), Autosave(post), Worker()
        self.ahead = Ahead(self.worklist, self.worker, post, model, axes)
        self.retrainer = Retrainer(self.jobs)
        self.jobs.failed.connect(self.failed.emit)
        self.autosave.saved.connect(self._report_save)
        self._said_where = self._said_contested = False

    @property
    def open_path(self) -> Path | None:
        return self.document.store.scan_path if self.document else None

    def open(self, paths: Sequence[Path], series: str | None = None) -> None:
        """Open a scan; or list several, or a folder's, and open the first. A failure leaves the open scan as it is."""
        self.jobs.start(OPENING, self._opening(paths, series))

    def open_demo(self) -> None:
        self.jobs.start("Making synthetic eyes", self._demo())

    def change_grader(self, grader: str) -> None:
        self.grader = grader.strip() or None
        self._reload()
        self.ahead.survey(self.grader)

    def set_blind(self, blind: bool) -> None:
        self.blind = blind
        self._reload()

    def adjudicate(self) -> None:
        """Open the adjudicated grading. Each B-scan that two have graded and that it lacks begins as their median."""
        if not (document := self.document):
            return
        self.autosave.flush()
        medians = middle(
            {name: each for name, each in document.store.approved_by_grader().items() if name != ADJUDICATED}
        )
        if not medians:
            raise OctviewerError("This scan has no B-scan that two graders approved.")
        self.jobs.cancel(SEGMENTING)
        self.autosave.flush()
        self._show(adjudicated := Document(document.scan, ADJUDICATED, self.autosave), afresh=True)
        adjudicated.do(
            "take the median", {b: label for b, label in medians.items() if b not in adjudicated.case.labels}
        )
        adjudicated.go_to(min(medians))

    def segment_ahead(self, on: bool) -> None:
        """Whether to segment the listed scans that have no prediction, beginning with the open one."""
        self.ahead.segmenting = on
        if on and len(self.worklist) > 1 and self.document and awaits_segmenting(self.document.case):
            self.segment()
        self.ahead.look_from(self.open_path)

    def segment(self) -> None:
        if self.document and SEGMENTING not in self.jobs.running:
            run = Segmenting(self.document, self.worker, self._model)
            self.jobs.start(SEGMENTING, self._segmenting(run), run.finish)

    def assess(self) -> None:
        if self.document:
            self.jobs.start(ASSESSING, self._assessing(self.document))

    def assume_prevalence(self, text: str) -> None:
        """Keep it as the site's, and predict again, since the evidence shown is for the class that now wins."""
        self.attempt(lambda: save_site(replace(load_site(), prevalence=share(text, "prevalence"))))
        self.assess()

    def attempt(self, work: Callable[..., object], *arguments: object) -> None:
        """Do something quick, and report what the user can mend."""
        try:
            work(*arguments)
        except OctviewerError as error:
            self.failed.emit(error)

    def retrain(self, out: Path, recipe: "Recipe", start: str | None, steps: int, distinct: bool) -> None:
        if self.document:
            self.autosave.flush()
            paths, grader = tuple(self.worklist.shown), self.document.store.grader
            self.retrainer.start(
                Retraining(paths, out, recipe, start or self._model, steps, grader, distinct, self._axes)
            )

    def adopt(self) -> None:
        """Make the retrained model the site's."""
        if plan := self.retrainer.plan:
            self._model = self.ahead.model = folder = str(plan.out.resolve())
            self.told.emit(f"Segment now uses {plan.out.name}. To go back, run: octviewer site --model retina-layers")
            self.attempt(lambda: save_site(replace(load_site(), boundary_model=folder)))

    def open_at(self, path: Path, bscan: int) -> None:
        def steps() -> Steps:
            yield from self._opening([path], None)
            yield go

        def go() -> None:
            if self.document and self.open_path == path:
                self.document.go_to(bscan)

        self.jobs.start(OPENING, steps())

    def export(self, out: Path, format: str, include_unreviewed: bool, whole_worklist: bool) -> None:
        if self.document:
            self.jobs.start(EXPORTING, self._exporting(self.document, out, format, include_unreviewed, whole_worklist))

    def settle(self) -> bool:
        """Stop all work, and say whether everything is on disk."""
        self.jobs.cancel(ASSESSING)
        self.jobs.cancel(SEGMENTING)
        self.ahead.jobs.cancel(AHEAD)
        if self.worker.busy:
            self.worker.stop()
        self.jobs.close()
        return self.autosave.flush()

    def close(self) -> None:
        self.ahead.close()
        self.settle()
        self.worker.stop()
        self.autosave.close()

    def _opening(self, paths: Sequence[Path], series: str | None) -> Steps:
        files = [file for path in paths for file in (scans_in(path.resolve()) if path.is_dir() else [path.resolve()])]
        if not files:
            raise ReadError(f"There are no scans in {paths[0]}.")
        if len(files) > 1:
            yield partial(self._list, files)
        try:
            scan = (series is None and self.ahead.preloaded(files[0])) or read(files[0], series=series, axes=self._axes)
        except ReadError as error:
            if not isinstance(error.__cause__, SeveralSeries):
                raise
            yield partial(self.series_needed.emit, files[0], error.__cause__.names)
        else:
            yield from self._loading(scan)

    def _reload(self) -> None:
        if self.document:
            self.jobs.cancel(SEGMENTING)
            self.jobs.start(OPENING, self._loading(self.document.unblinded, afresh=True))

    def _loading(self, scan: Scan, afresh: bool = False) -> Steps:
        self.autosave.flush()
        yield partial(self._show, Document(scan, self.grader, self.autosave, self.blind), afresh)

    def _show(self, document: Document, afresh: bool) -> None:
        old = self.document
        if old and not self.autosave.flush():
            self.failed.emit(CaseError("The open scan has changes that could not be saved yet, so it stays open."))
            return
        if old and old.store.beside == document.store.beside and not afresh:
            return  # opening it again must not cost the undo history, or edits made meanwhile
        self.jobs.cancel(SEGMENTING)
        self.jobs.cancel(ASSESSING)
        self.document = document
        self._said_where = self._said_contested = False
        if document.store.scan_path not in self.worklist.names:
            self._list([document.store.scan_path])
        self.opened.emit(document)
        self._note_progress()
        self.segment_ahead(self.ahead.segmenting)
        if not self.blind and document.store.grader != ADJUDICATED and (others := document.store.other_graders):
            self.told.emit(f"This scan also has corrections by {', '.join(others)}. The Graders menu shows them.")
        elif document.store.has_other_versions():
            self.told.emit(
                "This file has changed since it was labelled, or was read as another series, so those labels are "
                f"not shown. They are kept in {document.store.beside.parent}"
            )

    def _list(self, files: list[Path]) -> None:
        self.worklist.fill(files)
        self.ahead.survey(self.grader)

    def _note_progress(self) -> None:
        if document := self.document:
            store = document.store
            self.worklist.learn({store.scan_path: Progress.of(document.case, store.grader, store.other_graders)})

    def _demo(self) -> Steps:
        from octviewer.state.demo import EYES, demo_files  # the phantom needs scipy, which is slow to import

        files = []
        yield 0, len(EYES)
        for path in demo_files():
            files.append(path)
            yield partial(self._list, files.copy())
            if len(files) == 1:
                yield partial(self.open, [path])
            yield len(files), len(EYES)

    def _segmenting(self, run: Segmenting) -> Steps:
        yield partial(self.device_found.emit, self.worker.call("octviewer.models.device:device_name"))
        yield from run.steps()

    def _assessing(self, document: Document) -> Steps:
        yield partial(document.take, find(document.scan, self.worker))

    def _exporting(self, document: Document, out: Path, format: str, unreviewed: bool, whole_worklist: bool) -> Steps:
        others = [path for path in self.worklist.names if path != document.store.scan_path] if whole_worklist else []
        problems = []
        self.autosave.flush()
        with exporting(out, format, unreviewed) as batch:
            batch.add(document.snapshot())
            for done, path in enumerate(others, 1):
                yield done, len(others) + 1
                try:
                    batch.add(open_case(read(path, axes=self._axes), self.grader))
                except OctviewerError as error:
                    problems.append(str(error))
            yield len(others) + 1, len(others) + 1  # the last chance to cancel
        report = f"Exported {batch.summary()} to {out}"
        if problems:
            raise OctviewerError("\n".join([report, f"{len(problems)} left out:", *problems[:5]]))
        yield partial(self.told.emit, report)

    def _report_save(self, path: Path) -> None:
        if self.document is None:
            return
        self._note_progress()
        store = self.document.store
        if path.parent == store.private and not self._said_where:
            self._said_where = True
            self.told.emit(f"The scan's folder cannot be written to, so your work is saved in {path.parent}")
        if store.contested and not self._said_contested:
            self._said_contested = True
            self.told.emit(
                "Another window is correcting this scan too. Both versions are kept; "
                "Graders > Change grader switches between them."
            )
