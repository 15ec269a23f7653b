"""Edits, and unlimited undo and redo."""

from dataclasses import dataclass

from octviewer.core.case import Case, Label


@dataclass(frozen=True)
class Edit:
    """A B-scan's label before and after. None is a B-scan without the grader's work."""

    bscan: int
    before: Label | None
    after: Label | None


class History:
    """Every change to a case's labels goes through here."""

    def __init__(self, case: Case) -> None:
        self._labels = case.labels
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    def do(self, bscan: int, label: Label | None) -> None:
        self.done.append(Edit(bscan, self._labels.get(bscan), label))
        self.undone.clear()
        self._put(bscan, label)

    def undo(self) -> int:
        """Take back the last edit, and return its B-scan."""
        self.undone.append(edit := self.done.pop())
        self._put(edit.bscan, edit.before)
        return edit.bscan

    def redo(self) -> int:
        self.done.append(edit := self.undone.pop())
        self._put(edit.bscan, edit.after)
        return edit.bscan

    def _put(self, bscan: int, label: Label | None) -> None:
        if label is None:
            self._labels.pop(bscan, None)
        else:
            self._labels[bscan] = label
