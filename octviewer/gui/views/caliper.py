"""A line that measures a distance in a view."""

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from octviewer.gui.theme import colour
from octviewer.gui.views.overlays import draw_label
from octviewer.measures.readout import distance


class Caliper:
    """Its ends are in the image's pixels, whose (width, height) is `spacing`."""

    def __init__(self, start: QPointF, spacing: tuple[float | None, float | None]) -> None:
        self.line, self._spacing, self.held = QLineF(start, start), spacing, True

    @property
    def text(self) -> str:
        return distance(self.line.dx(), self.line.dy(), self._spacing)

    def paint(self, painter: QPainter, to_widget: QTransform, room: QRectF) -> None:
        line = to_widget.map(self.line)
        if line.length() < 1:
            return
        (tick := line.normalVector()).setLength(5)
        across = tick.p2() - tick.p1()
        for ink, width in ((colour("STAGE"), 3.5), (QColor("white"), 1.5)):
            painter.setPen(QPen(ink, width))
            painter.drawLines([line, *(QLineF(end - across, end + across) for end in (line.p1(), line.p2()))])
        draw_label(painter, self.text, line.center() + QPointF(44, -14), room)
