"""napari 0.10's 3D view of the tissue alone, at true proportions, as a maximum projection: its default."""

import sys
from pathlib import Path

import napari
import numpy as np
from probe import WINDOW, Probe
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication

voxels = np.load(Path(sys.argv[1], "scan.npz"))["images"]
viewer = napari.Viewer(ndisplay=3)
viewer.window.resize(*WINDOW)
viewer.add_image(voxels, scale=np.divide((6000, 2000, 6000), voxels.shape))
canvas = max((each for each in QApplication.allWidgets() if isinstance(each, QOpenGLWidget)), key=QOpenGLWidget.width)
canvas.setFixedSize(512, 512)
probe = Probe(canvas)
viewer.reset_view()
camera = viewer.camera
probe.series("frame_ms", lambda number: setattr(camera, "angles", (0, 5 * number - 25, 32)), lambda: camera.angles)
probe.report()
