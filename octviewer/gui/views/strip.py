"""The slider under the B-scan: one cell a B-scan, coloured by its status."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from octviewer.core.case import Status
from octviewer.gui.theme import STATUS_COLOURS, colour
from octviewer.state.document import Document


class Strip(QWidget):
    _document: Document

    def __init__(self) -> None:
        super().__init__()
        self.statuses: list[Status] = []
        self._flagged: list[bool] = []
        self._cells: QPixmap | None = None
        self.setFixedHeight(26)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "One cell a B-scan: grey is unreviewed, amber is corrected, and tall and green is approved.\n"
            "A line under a cell means that the model doubts its own boundaries there."
        )

    def show_document(self, document: Document) -> None:
        self._document = document
        self.statuses = [document.case.label(bscan).status for bscan in range(len(document.scan.voxels))]
        self._flagged = list(map(document.case.flagged, range(len(self.statuses))))
        document.stepped.connect(self.redraw)
        document.changed.connect(self._restate)
        self._restate(document.bscan)

    def redraw(self) -> None:
        self.update()

    def cell(self, bscan: int) -> QRectF:
        width = self.width() / len(self.statuses)
        return QRectF(bscan * width, 0, width, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.statuses:
            return
        self._cells = self._cells or self._drawn_cells()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._cells)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("STAGE"))
            painter.setBrush(colour("TEXT"))
            painter.drawRoundedRect(QRectF(self.cell(self._document.bscan).center().x() - 3, 0, 6, self.height()), 3, 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._cells = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._document.go_to(int(event.position().x() / self.width() * len(self.statuses)))

    def _restate(self, bscan: int) -> None:
        self.statuses[bscan], self._cells = self._document.case.label(bscan).status, None
        self._flagged[bscan] = self._document.case.flagged(bscan)
        self.update()

    def _drawn_cells(self) -> QPixmap:
        cells = QPixmap(self.size() * self.devicePixelRatio())
        cells.setDevicePixelRatio(self.devicePixelRatio())
        cells.fill(colour("PANEL"))
        gap = 1 if self.cell(0).width() > 5 else 0
        with QPainter(cells) as painter:
            for bscan, status in enumerate(self.statuses):
                inset = 3 if status is Status.APPROVED else 8  # height tells it too, for those who cannot see colour
                painter.fillRect(self.cell(bscan).adjusted(gap, inset, -gap, -inset), QColor(STATUS_COLOURS[status]))
                if self._flagged[bscan]:
                    painter.fillRect(self.cell(bscan).adjusted(gap, self.height() - 4, -gap, 0), colour("WARNING"))
        return cells
