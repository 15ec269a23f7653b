"""The volume seen from the front, with the line of the B-scan in view."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen, QWheelEvent

from octviewer.gui.theme import colour
from octviewer.gui.views.image_view import ImageView
from octviewer.state.document import Document


class EnFaceView(ImageView):
    _document: Document

    def __init__(self) -> None:
        super().__init__("PANEL")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click to go to a B-scan")

    def show_document(self, document: Document) -> None:
        self._document = document
        scan, (bscans, ascans) = document.scan, document.en_face.shape
        spread = float(np.median(np.abs(document.en_face))) or 1  # about each B-scan's median, which is 0
        self.image.setImage(document.en_face, levels=(-7 * spread, 6 * spread))
        self.box.invertY(scan.orientation != "inferior-first")  # superior is up
        lateral, between = scan.spacing.lateral, scan.spacing.bscan
        self.box.setAspectLocked(True, lateral / between if lateral and between else bscans / ascans)
        self.box.setRange(QRectF(-0.5, -0.5, ascans, bscans))
        document.stepped.connect(self.redraw)

    def redraw(self) -> None:
        self.viewport().update()

    def paint_over(self, painter: QPainter, exposed: QRectF) -> None:
        to_widget, bscan, ascans = self.to_widget(), self._document.bscan, self._document.en_face.shape[1]
        painter.setPen(QPen(colour("ACCENT"), 2, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(to_widget.map(QPointF(-0.5, bscan)), to_widget.map(QPointF(ascans - 0.5, bscan)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._document.go_to(round(self.to_image(event.position())[1]))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
