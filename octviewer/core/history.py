"""Edits, unlimited undo and redo, and the journal of them."""

import datetime
import getpass
from collections.abc import Mapping
from dataclasses import dataclass

from octviewer.core.case import Case, Event, Label

Labels = Mapping[int, Label | None]
"""By B-scan. None is a B-scan without the grader's work."""


@dataclass(frozen=True)
class Edit:
    what: str
    before: Labels
    after: Labels


class History:
    """Every change to a case's labels goes through here."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    def do(self, what: str, labels: Labels) -> None:
        self.done.append(Edit(what, {bscan: self._case.labels.get(bscan) for bscan in labels}, labels))
        self.undone.clear()
        self._put(what, labels)

    def undo(self) -> list[int]:
        """Take back the last edit, and return its B-scans."""
        self.undone.append(edit := self.done.pop())
        return self._put(f"undo: {edit.what}", edit.before)

    def redo(self) -> list[int]:
        self.done.append(edit := self.undone.pop())
        return self._put(f"redo: {edit.what}", edit.after)

    def _put(self, what: str, labels: Labels) -> list[int]:
        for bscan, label in labels.items():
            if label is None:
                self._case.labels.pop(bscan, None)
            else:
                self._case.labels[bscan] = label
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self._case.journal.append(Event(now, getpass.getuser(), what, min(labels), max(labels)))
        return list(labels)
