"""The volume seen from the front, with the line of the B-scan in view."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen

from octviewer.gui.theme import colour
from octviewer.gui.views.image_view import ImageView, grey_image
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
        self.image = grey_image(document.en_face, -7 * spread, 6 * spread)
        self.upside_down = scan.orientation == "inferior-first"  # superior is up
        lateral, between = scan.spacing.lateral, scan.spacing.bscan
        self.aspect = lateral / between if lateral and between else bscans / ascans
        self.area = QRectF(-0.5, -0.5, ascans, bscans)
        document.stepped.connect(self.redraw)
        self.update()

    def paint_over(self, painter: QPainter, exposed: QRectF) -> None:
        to_widget, bscan, ascans = self.to_widget(), self._document.bscan, self._document.en_face.shape[1]
        painter.setPen(QPen(colour("ACCENT"), 2, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(to_widget.map(QPointF(-0.5, bscan)), to_widget.map(QPointF(ascans - 0.5, bscan)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._document.go_to(round(self.to_image(event.position()).y()))
