from dataclasses import replace

from octviewer.core.case import Prediction


def predicted(model, boundaries, done):
    """A prediction of these boundaries, without uncertainty or fluid."""
    _, bscans, ascans = boundaries.rows.shape
    return replace(Prediction.blank(model, boundaries.names, (bscans, 496, ascans)), boundaries=boundaries, done=done)
