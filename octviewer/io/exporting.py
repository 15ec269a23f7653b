"""What leaves in an export, under which name, and the manifest that says so."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.boundaries import UNKNOWN_LAYER, Boundaries, layer_name
from octviewer.core.case import Case, Label, Status
from octviewer.core.errors import ExportError
from octviewer.core.notice import RESEARCH_USE
from octviewer.io.exporters import EXPORTERS
from octviewer.io.pseudonyms import Pseudonyms

MANIFEST = "manifest.json"


def export(
    cases: Iterable[Case], out: str | os.PathLike[str], format: str = "npz", include_unreviewed: bool = False
) -> dict[str, Any]:
    """Write the cases' approved B-scans into the folder `out`, and return the manifest."""
    with exporting(Path(out), format, include_unreviewed) as batch:
        for case in cases:
            batch.add(case)
    return batch.manifest


def leaving(case: Case, include_unreviewed: bool) -> list[int]:
    """The B-scans that an export of the case would hold."""
    statuses = (case.label(bscan).status for bscan in range(len(case.scan.voxels)))
    wanted = set(Status) - {Status.EMPTY, Status.REJECTED} if include_unreviewed else {Status.APPROVED}
    return [bscan for bscan, status in enumerate(statuses) if status in wanted]


class Batch:
    """An export under way, in a hidden folder."""

    def __init__(self, staging: Path, format: str, include_unreviewed: bool) -> None:
        self._staging, self._exporter, self._include_unreviewed = staging, EXPORTERS[format], include_unreviewed
        self._pseudonyms = Pseudonyms()
        self.scans: list[dict[str, Any]] = []
        self.manifest = {"format_version": 1, "format": format, "notice": RESEARCH_USE, "scans": self.scans}

    def add(self, case: Case) -> int:
        """Write a case, and return how many B-scans left. One with none to give is passed over."""
        if not (bscans := leaving(case, self._include_unreviewed)):
            return 0
        scan, boundaries = case.scan, case.boundaries()
        name = self._pseudonyms.of_scan(scan)
        if any(entry["scan"] == name for entry in self.scans):
            file = scan.source.path.name if scan.source else "A scan"
            raise ExportError(f"{file} is the same scan as another in this export, so it was not written again.")
        adjacent = bscans[-1] - bscans[0] == len(bscans) - 1
        part = scan.unlabelled(
            voxels=scan.voxels[bscans],
            boundaries=Boundaries(boundaries.names, boundaries.rows[:, bscans]),
            spacing=scan.spacing if adjacent else replace(scan.spacing, bscan=None),
            fluid=case.fluid(bscans),
            visit=None,
            source=None,
        )
        self._exporter.write(part, np.array(bscans), self._staging / name)
        self.scans.append(
            {
                "scan": name,
                "patient": self._pseudonyms.of_patient(scan),
                "files": sorted(path.name for path in self._staging.glob(f"{name}*")),
                **part.facts(),
                "boundaries": list(boundaries.names),
                "mask_values": _mask_values(boundaries.names),
                "bscans": [{"index": bscan} | _provenance(case.label(bscan)) for bscan in bscans],
            }
        )
        return len(bscans)

    def summary(self) -> str:
        bscans, scans = sum(len(entry["bscans"]) for entry in self.scans), len(self.scans)
        return f"{bscans} B-scan{'s' * (bscans != 1)} of {scans} scan{'s' * (scans != 1)}"


@contextlib.contextmanager
def exporting(out: Path, format: str, include_unreviewed: bool) -> Iterator[Batch]:
    """A batch whose files appear in `out` when the block ends without an error. Nothing there is replaced."""
    _refuse_taken(out, [MANIFEST])
    try:
        nearest = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
        with tempfile.TemporaryDirectory(prefix=".octviewer-", dir=nearest) as staging:
            batch = Batch(Path(staging), format, include_unreviewed)
            yield batch
            if not batch.scans:
                raise ExportError(
                    "There is nothing to export: no B-scan has boundaries. Segment the scan first."
                    if include_unreviewed
                    else "There is nothing to export: no B-scan is approved. "
                    "Approve some in Annotate, or include the unreviewed ones (--include-unreviewed)."
                )
            names = [*(path.name for path in Path(staging).iterdir()), MANIFEST]  # the manifest arrives last
            Path(staging, MANIFEST).write_text(json.dumps(batch.manifest, indent=1))
            _refuse_taken(out, names)
            out.mkdir(parents=True, exist_ok=True)
            for name in names:
                Path(staging, name).rename(out / name)
    except OSError as error:
        raise ExportError(f"Cannot export to {out}. {error.strerror or error}.") from error


def _refuse_taken(out: Path, names: Iterable[str]) -> None:
    for name in names:
        if (out / name).exists():
            raise ExportError(f"{out} already holds {name}, and an export replaces nothing. Choose another folder.")


def _provenance(label: Label) -> dict[str, Any]:
    drawn_by = "human" if label.corrected else "model" if label.model else "file"
    return {
        "drawn_by": drawn_by,
        "approved": label.approved,
        "model": label.model,
        "fluid": label.fluid_bits is not None,
    }


def _mask_values(names: tuple[str, ...]) -> dict[str, str]:
    regions = (
        [f"above {names[0]}", *(layer_name(*pair) for pair in pairwise(names)), f"below {names[-1]}"] if names else []
    )
    return {str(value): region for value, region in [*enumerate(regions), (UNKNOWN_LAYER, "unknown")]}
