"""What `octviewer doctor` asks of Qt and OpenGL."""

from PySide6.QtGui import QOpenGLContext
from PySide6.QtWidgets import QApplication

_GL_RENDERER = 0x1F01


def platform_name() -> str:
    return f"opens on {QApplication([]).platformName()}"


def renderer_name() -> str:
    """Raises unless the 3D view can be drawn."""
    app = QApplication([])
    from octviewer.gui.views.raycaster import Raycaster

    raycaster = Raycaster()
    name = str(QOpenGLContext.currentContext().functions().glGetString(_GL_RENDERER))
    del raycaster, app
    return name
