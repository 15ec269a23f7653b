"""Small parts that several panels use."""

from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

L = TypeVar("L", bound=QBoxLayout)
Part = QWidget | QLayout | None
"""None is empty space that stretches."""


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """A label that never takes its text, which may be a user's, for markup. `style` is a name in the style sheet."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    return made


def button(action: QAction, style: str = "", text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setIconSize(QSize(18, 18))
    made.setObjectName(style)
    made.setDefaultAction(action)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if style == "framed":
        made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return made


def slider(low: int, high: int, value: int, tip: str) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(low, high)
    made.setValue(value)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setToolTip(tip)
    return made


def row(*parts: Part, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def boxed(layout: QBoxLayout, style: str = "", margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QWidget:
    made = QWidget()
    made.setObjectName(style)
    layout.setContentsMargins(*margins)
    made.setLayout(layout)
    return made


def set_alarm(widget: QWidget, alarm: bool) -> None:
    """Switch the style sheet's look for trouble."""
    if bool(widget.property("alarm")) != alarm:
        widget.setProperty("alarm", alarm)
        widget.style().polish(widget)


def _filled(layout: L, parts: tuple[Part, ...], spacing: int) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout
