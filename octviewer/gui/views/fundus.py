"""The scanner's fundus image, with each B-scan where it was taken."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen

from octviewer.core.arrays import Floats, Pixels
from octviewer.core.geometry import lines, placed_fundus
from octviewer.gui.theme import colour
from octviewer.gui.views.image_view import ImageView, grey_image
from octviewer.measures.overview import grey_range
from octviewer.state.document import Document


def fundus_image(pixels: Pixels) -> QImage:
    if pixels.ndim == 2:
        return grey_image(pixels, *grey_range(pixels[None]))
    rgb = np.ascontiguousarray(pixels[..., :3], np.uint8)
    return QImage(rgb.data, rgb.shape[1], rgb.shape[0], 3 * rgb.shape[1], QImage.Format.Format_RGB888).copy()


class FundusView(ImageView):
    _document: Document

    def __init__(self) -> None:
        super().__init__("PANEL")
        self._ends: Floats = np.zeros((0, 2, 2))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_document(self, document: Document) -> None:
        self._document, scan = document, document.scan
        self.image = fundus_image(scan.fundus.image) if scan.fundus else QImage()
        self.area, self.aspect, self._ends = QRectF(self.image.rect()).translated(-0.5, -0.5), 1, np.zeros((0, 2, 2))
        if (fundus := placed_fundus(scan)) and fundus.pixel_um and (ends := lines(scan)) is not None:
            self._ends = ends / fundus.pixel_um - 0.5
        self.setToolTip("Click to go to a B-scan" if len(self._ends) else "Where the B-scans lie on it is unknown")
        document.stepped.connect(self.redraw)
        self.update()

    def paint_over(self, painter: QPainter, exposed: QRectF) -> None:
        if not len(self._ends):
            return
        (faint := colour("ACCENT")).setAlpha(min(1500 // len(self._ends), 130))
        for pen, chosen in (
            (QPen(faint, 0), self._ends),
            (QPen(colour("ACCENT"), 2), self._ends[[self._document.bscan]]),
        ):
            painter.setPen(pen)
            for ends in chosen.tolist():
                line = self.to_widget().map(QLineF(QPointF(*ends[0]), QPointF(*ends[1])))
                if self._document.scan.pattern == "circle":
                    painter.drawEllipse(line.p2(), line.length(), line.length())
                else:
                    painter.drawLine(line)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if len(self._ends):
            point = self.to_image(event.position())
            (x, y), (across, down) = (
                ((point.x(), point.y()) - self._ends[:, 1]).T,
                (self._ends[:, 0] - self._ends[:, 1]).T,
            )
            length = np.hypot(across, down)
            away = (
                np.hypot(x, y) - length if self._document.scan.pattern == "circle" else (x * down - y * across) / length
            )
            self._document.go_to(int(np.abs(away).argmin()))
