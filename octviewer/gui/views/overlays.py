"""What is drawn over a B-scan, in the widget's coordinates."""

import math

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from octviewer.core.arrays import Floats, Rows
from octviewer.core.scan import Spacing
from octviewer.gui.theme import colour


def _polygon(count: int) -> tuple[QPolygonF, Floats]:
    """A polygon, and its memory as (point, x or y): filling that is far quicker than making each point."""
    (polygon := QPolygonF()).resize(count)
    memory = shiboken6.VoidPtr(polygon.data(), 16 * count, True)  # type: ignore[call-arg, arg-type]
    return polygon, np.frombuffer(memory).reshape(-1, 2)  # type: ignore[call-overload]


def draw_boundary(
    painter: QPainter, to_widget: QTransform, exposed: QRectF, rows: Rows, ink: QColor, bold: bool, dotted: bool = False
) -> None:
    """The exposed part of one boundary, with gaps where it is unknown."""
    seen = to_widget.inverted()[0].mapRect(exposed)
    first, last = max(math.floor(seen.left()) - 1, 0), min(math.ceil(seen.right()) + 2, len(rows))
    if first >= last:
        return
    x = np.arange(first, last) * to_widget.m11() + to_widget.dx()
    y = rows[first:last] * to_widget.m22() + to_widget.dy()
    # Qt draws a pen of one device pixel many times faster than any wider pen, so a wide line is several thin ones.
    painter.setPen(QPen(ink, 0, Qt.PenStyle.DotLine if dotted else Qt.PenStyle.SolidLine))
    ratio = painter.device().devicePixelRatio()
    passes = round(ratio * (2 if bold else 1))
    known = np.concatenate([[False], np.isfinite(y), [False]])
    for start, stop in np.flatnonzero(np.diff(known)).reshape(-1, 2):
        line, points = _polygon(stop - start)
        points[:, 0] = x[start:stop]
        for number in range(passes):
            points[:, 1] = y[start:stop] + 0.8 * (number - (passes - 1) / 2) / ratio
            painter.drawPolyline(line)


def scale_bar(screen_per_pixel: float, spacing_um: float | None) -> tuple[float, str]:
    """A bar's length on the screen, 40 to 100 points, and what it stands for: pixels where the spacing is unknown."""
    most = 100 / screen_per_pixel * (spacing_um or 1)
    decade = 10 ** math.floor(math.log10(most))
    value = max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.000001)
    text = f"{value:g} px" if not spacing_um else f"{value / 1000:g} mm" if value >= 1000 else f"{value:g} µm"
    return value / (spacing_um or 1) * screen_per_pixel, text


def draw_scale_bars(painter: QPainter, to_widget: QTransform, height: float, spacing: Spacing) -> None:
    across, across_text = scale_bar(to_widget.m11(), spacing.lateral)
    down, down_text = scale_bar(to_widget.m22(), spacing.axial)
    corner = QPointF(16, height - 16)
    painter.setPen(QPen(colour("TEXT"), 2))
    painter.drawLines([QLineF(corner, corner + QPointF(across, 0)), QLineF(corner, corner - QPointF(0, down))])
    painter.drawText(corner + QPointF(across + 7, 4), across_text)
    painter.drawText(corner - QPointF(3, down + 7), down_text)
