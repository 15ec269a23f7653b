"""What the B-scan and the en face view share: an image whose pixel centres lie at whole numbers."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QTransform

from octviewer.gui.theme import colour


class ImageView(pg.GraphicsView):  # type: ignore[misc]
    """Subclasses handle the mouse themselves, and draw over the image in `paint_over`."""

    def __init__(self, background: str) -> None:
        super().__init__(background=colour(background))
        self.box = pg.ViewBox(invertY=True, enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.image = pg.ImageItem(axisOrder="row-major")
        self.image.setPos(-0.5, -0.5)
        self.box.addItem(self.image)
        self.setCentralItem(self.box)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)  # a dropped file is the window's

    def to_widget(self) -> QTransform:
        """From (column, row) to the widget's coordinates."""
        self.box.updateMatrix()
        transform: QTransform = self.box.childGroup.sceneTransform() * self.viewportTransform()
        return transform

    def to_image(self, position: QPointF) -> tuple[float, float]:
        point = self.to_widget().inverted()[0].map(position)
        return point.x(), point.y()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if isinstance(self.image.image, np.ndarray):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter, exposed)

    def paint_over(self, painter: QPainter, exposed: QRectF) -> None:
        """Draw in the widget's coordinates."""
        raise NotImplementedError
