"""octviewer's 3D view, with tissue, evidence, the B-scan's plane and labels, turned by the mouse."""

import sys
import time
from pathlib import Path

from probe import MOVE, PRESS, WINDOW, Probe
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from octviewer.cli import main


def measure(app):
    (window,) = (each for each in app.topLevelWidgets() if hasattr(each, "session"))
    window.resize(*WINDOW)
    app.processEvents()
    start = time.perf_counter()
    window.session.open([cube])
    window.commands["ahead"].trigger()  # segmenting follows the result, and would share the cores with the frames
    while not (window.session.document and window.session.document.picture):
        app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    app.processEvents()
    view = window.review.evidence.volume
    seconds = time.perf_counter() - start
    view.setFixedSize(512, 512)
    probe = Probe(view)
    probe.results["result_s"] = seconds
    probe.mouse(PRESS, 100, 250)
    probe.series("frame_ms", lambda number: probe.mouse(MOVE, 100 + 12 * number, 250), lambda: view.camera.azimuth)
    probe.report()


if __name__ == "__main__":
    QApplication.exec = measure
    cube = Path(sys.argv.pop(), "scan.npz")
    main()
