"""Retraining from the window: what to train on, how it is going, and how the new model compares."""

import datetime
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QListWidget, QPushButton, QSpinBox, QWidget

from octviewer.augment.recipes import Recipe
from octviewer.core.folders import user_folder
from octviewer.gui.dialogs import table_of
from octviewer.gui.theme import colour
from octviewer.gui.widgets import boxed, column, label, row
from octviewer.io.lessons import Outcome
from octviewer.state.retraining import Retrainer
from octviewer.state.session import Session


class LossCurve(QWidget):
    def __init__(self, retrainer: Retrainer) -> None:
        super().__init__()
        self._retrainer = retrainer
        self.setMinimumHeight(130)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("STAGE"))
            if len(self._retrainer.losses) < 2 or not self._retrainer.plan:
                return
            steps, losses = np.transpose(self._retrainer.losses)
            recent = np.ones(min(len(losses), 15))
            means = np.convolve(losses, recent)[: len(losses)] / np.convolve(0 * losses + 1, recent)[: len(losses)]
            across = steps / self._retrainer.plan.steps * self.width()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for values, ink, width in ((losses, "LINE", 0), (means, "ACCENT", 2)):
                down = 24 + (losses.max() - values) / (np.ptp(losses) or 1) * (self.height() - 30)
                painter.setPen(QPen(colour(ink), width))
                painter.drawPolyline(QPolygonF(list(map(QPointF, across, down))))
            painter.setPen(colour("MUTED"))
            painter.drawText(8, 16, f"Training loss, from {means[0]:.2f} to {means[-1]:.2f}")


class RetrainDialog(QDialog):
    """It does not block the window, and closing it does not stop the training."""

    def __init__(self, parent: QWidget, session: Session, recipe: Callable[[], Recipe]) -> None:
        super().__init__(parent)
        self._session, self._retrainer, self._recipe = session, session.retrainer, recipe
        self.setWindowTitle("Retrain")
        self.resize(700, 560)
        self.start, self.steps = (
            QLineEdit(placeholderText="The one in use"),
            QSpinBox(minimum=1, maximum=10**6, value=500),
        )
        self.out = QLineEdit(str(user_folder() / "models" / f"retrained-{datetime.datetime.now():%Y-%m-%d-%H%M}"))
        self.distinct = QCheckBox("Each scan that names no patient is of a different person")
        self.run, self.adopt = QPushButton(default=True), QPushButton("Use the new model", autoDefault=False)
        self.run.setObjectName("primary")
        self.progress, self._curve, self.worst = label(wrap=True), LossCurve(self._retrainer), QListWidget()
        self.left_out = label(style="muted", wrap=True)
        self._results, self._shown = row(), self._retrainer.outcome
        form = QFormLayout(horizontalSpacing=14)
        for title, part in {
            "Start from": self.start,
            "Save in": self.out,
            "Steps": self.steps,
            "": self.distinct,
        }.items():
            form.addRow(title, part)
        self._form = boxed(column(form))
        about = "It learns from your approved B-scans in the scans that the list shows, with the recipe as it is."
        parts = (
            label(about, "muted", True),
            self._form,
            self.left_out,
            self._curve,
            self._results,
            row(self.progress, self.adopt, self.run),
        )
        self.setLayout(layout := column(*parts, spacing=10))
        layout.setContentsMargins(18, 16, 18, 16)
        self.run.clicked.connect(self._toggle)
        self.adopt.clicked.connect(session.adopt)
        self.worst.itemClicked.connect(self._open_worst)
        self._retrainer.changed.connect(self._reflect)
        self._reflect()

    def _toggle(self) -> None:
        if self._retrainer.running:
            self._retrainer.stop()
            return
        session, out = self._session, Path(self.out.text().strip()).expanduser()
        session.retrain(
            out, self._recipe(), self.start.text().strip() or None, self.steps.value(), self.distinct.isChecked()
        )

    def _open_worst(self) -> None:
        if self._shown:
            miss = self._shown.worst[self.worst.currentRow()]
            self._session.open_at(miss.path, miss.series, miss.bscan)

    def _reflect(self) -> None:
        retrainer, outcome = self._retrainer, self._retrainer.outcome
        self.run.setText("Stop" if retrainer.running else "Resume" if retrainer.losses and not outcome else "Start")
        self._form.setEnabled(not retrainer.running)
        self.adopt.setVisible(outcome is not None)
        left = (
            ""
            if retrainer.seconds_left is None
            else f"About {datetime.timedelta(seconds=round(retrainer.seconds_left))} left"
        )
        self.progress.setText((left or "Reading the scans…") if retrainer.running else "")
        self.left_out.setVisible(bool(retrainer.left_out))
        self.left_out.setText(
            f"Unreadable scans left out: {len(retrainer.left_out)}. {''.join(retrainer.left_out[:1])}"
        )
        self._curve.update()
        if outcome is not self._shown:
            self._show_outcome(outcome)

    def _show_outcome(self, outcome: Outcome | None) -> None:
        self._shown = outcome
        self.worst.clear()
        self.worst.setParent(None)
        while (item := self._results.takeAt(0)) and (old := item.widget()):
            old.deleteLater()
        if outcome:
            old_title, new_title = (f"{age}, {outcome.unit}" for age in ("old", "new"))
            rows = [
                {
                    "held-back error": name,
                    old_title: "none" if math.isnan(old) else f"{old:.2f}",
                    new_title: f"{new:.2f}",
                }
                for name, (old, new) in outcome.errors.items()
            ]
            self.worst.addItems(
                [f"{x.error:.1f} {outcome.unit}   {x.name}, B-scan {x.bscan + 1}" for x in outcome.worst]
            )
            self._results.addWidget(table_of(rows))
            self._results.addWidget(boxed(column(label("THE NEW MODEL'S WORST B-SCANS", "heading"), self.worst)))
