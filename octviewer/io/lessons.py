"""The approved B-scans that a model is retrained on, split by patient."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from octviewer.core.boundaries import Boundaries
from octviewer.core.errors import ModelError
from octviewer.core.scan import Scan
from octviewer.io.case_store import open_case
from octviewer.io.exporting import leaving
from octviewer.io.reading import read

if TYPE_CHECKING:
    from octviewer.augment.recipes import Recipe


@dataclass(frozen=True)
class Retraining:
    """What to retrain, and on what. `distinct` says that each scan without a patient ID is of another person."""

    paths: tuple[Path, ...]
    out: Path
    recipe: "Recipe"
    start: str | None = None
    steps: int = 500
    grader: str | None = None
    distinct: bool = False
    axes: str | None = None


@dataclass(frozen=True, eq=False)
class Lesson:
    """A scan cut down to its approved B-scans, with their labels as its own. `bscans` are their places in the file."""

    path: Path
    bscans: list[int]
    scan: Scan


@dataclass(frozen=True)
class Outcome:
    """The old and the new model on the held-back eyes.

    `errors` has each boundary's two mean absolute distances, the old NaN for a boundary that it lacks. `worst` has the
    new model's worst B-scans, with that distance.
    """

    unit: str
    errors: dict[str, tuple[float, float]]
    worst: list[tuple[Path, int, float]]


def split_lessons(plan: Retraining) -> tuple[list[Lesson], list[Lesson]]:
    """Those to train on, and those of a quarter of the patients to hold back. The files' order does not matter."""
    patients: dict[str, dict[str, Lesson]] = {}
    for path in plan.paths:
        case = open_case(scan := read(path, axes=plan.axes), plan.grader, may_be_ungraded=True)
        if bscans := [b for b in leaving(case, include_unreviewed=False) if np.isfinite(case.label(b).rows).any()]:
            if not (scan.visit.patient or plan.distinct):
                raise ModelError(
                    f"{path.name} does not say whose scan it is, and eyes must be split by patient. "
                    "If every such scan is of a different person, say so (--distinct-patients)."
                )
            assert scan.source
            labels = case.boundaries()
            labels = Boundaries(labels.names, labels.rows[:, bscans])
            part = scan.excerpt(bscans, boundaries=labels, fluid=case.fluid(bscans))
            patients.setdefault(scan.visit.person or scan.source.key, {})[scan.source.key] = Lesson(path, bscans, part)
    if len(patients) < 2:
        raise ModelError(
            f"Retraining needs approved B-scans of two patients or more, and these scans have {len(patients)}."
        )
    # The patients with the fewest approved B-scans are held back, so that most of the work is learned from.
    ordered = sorted(patients.values(), key=lambda scans: (sum(len(x.bscans) for x in scans.values()), min(scans)))
    held = math.ceil(len(ordered) / 4)
    return _lessons(ordered[held:]), _lessons(ordered[:held])


def _lessons(patients: Sequence[dict[str, Lesson]]) -> list[Lesson]:
    return [scans[key] for scans in patients for key in sorted(scans)]
