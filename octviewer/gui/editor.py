"""Turning presses and drags on the B-scan into corrections."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from psygnal import Signal

from octviewer.core.case import Label
from octviewer.edit.tools import redraw, soft_drag
from octviewer.state.document import Document

_REACH = 12
"""How near a boundary a press must be to take hold of it, in points on the screen."""


@dataclass
class _Gesture:
    document: Document
    bscan: int
    start: Label
    index: int
    preview: Label
    stroke: list[tuple[float, float]] = field(default_factory=list)


class Editor:
    """The tool in hand, the boundary it works on, and the gesture under way. A whole gesture is one edit."""

    changed = Signal()

    def __init__(self) -> None:
        self.enabled = False
        self.tool: Literal["drag", "redraw"] = "drag"
        self.radius = 40
        self.selected = "ILM"
        self.hidden: set[str] = set()
        self._gesture: _Gesture | None = None

    @property
    def preview(self) -> Label | None:
        """The label as the gesture under way would leave it."""
        return self._gesture.preview if self._gesture else None

    def select(self, name: str) -> None:
        self.selected = name
        self.changed.emit()

    def target(self, label: Label, column: float, row: float, points_per_row: float) -> str | None:
        """The boundary that a press here would change. The drag takes the nearest; the selected one wins a near tie."""
        if not self.enabled or not 0 <= round(column) < label.rows.shape[1]:
            return None
        shown = [name for name in label.names if name not in self.hidden]
        if self.tool == "redraw":
            return self.selected if self.selected in shown else None
        distances = dict(zip(label.names, np.abs(label.rows[:, round(column)] - row) * points_per_row, strict=True))
        near = [name for name in shown if distances[name] <= _REACH]
        return min(near, key=lambda name: distances[name] - 3 * (name == self.selected), default=None)

    def begin(self, document: Document, name: str, point: tuple[float, float]) -> None:
        label = document.label
        self._gesture = _Gesture(document, document.bscan, label, label.names.index(name), label, [point])
        self.select(name)

    def extend(self, point: tuple[float, float]) -> None:
        if gesture := self._gesture:
            gesture.stroke.append(point)
            rows, depth = gesture.start.rows, gesture.document.scan.voxels.shape[1]
            if self.tool == "drag":
                rows = soft_drag(rows, gesture.index, gesture.stroke, self.radius, depth)
            else:
                rows = redraw(rows, gesture.index, gesture.stroke, depth)
            gesture.preview = replace(gesture.start, rows=rows)

    def finish(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture and not np.array_equal(gesture.preview.rows, gesture.start.rows, equal_nan=True):
            gesture.document.correct(gesture.bscan, gesture.preview)

    def abandon(self) -> None:
        self._gesture = None
        self.changed.emit()
