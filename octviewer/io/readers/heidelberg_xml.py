"""Heidelberg's XML export: a description, with a picture beside it for each B-scan."""

import contextlib
import datetime
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np

from octviewer.core.errors import ReadError
from octviewer.core.scan import Eye, Fundus, Pattern, Scan, Spacing, Visit
from octviewer.io.readers import READERS, Reader, Request, beside
from octviewer.io.readers.heidelberg import boundaries_of
from octviewer.io.readers.pictures import load_picture

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_EYES: dict[str | None, Eye] = {"R": "OD", "L": "OS"}
_CONTEXT = "OphthalmicAcquisitionContext"


def descriptions_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.[xX][mM][lL]")) if _describes(path)]


def _describes(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return b"<HEDX" in file.read(1024)
    return False


def read_xml(request: Request) -> Scan:
    from xml.etree import ElementTree

    if (path := request.path).is_dir():
        path, *others = descriptions_in(path)
        if others:
            raise ReadError("It holds several Heidelberg exports. Choose one of the .xml files.")
        request.uses(path)
    found = [
        (patient, study, series)
        for patient in ElementTree.parse(path).iter("Patient")
        for study in patient.iter("Study")
        for series in study.iter("Series")
        if _images(series, "OCT")
    ]
    if not found:
        raise ReadError("It describes no B-scans.")
    choices = {
        str(number): f"{_EYES.get(series.findtext('Laterality'), 'eye unknown')}, "
        f"{_date(study, 'StudyDate') or 'undated'}, {len(_images(series, 'OCT'))} B-scans"
        for number, (_, study, series) in enumerate(found, 1)
    }
    patient, study, series = found[int(request.choose(choices)) - 1]
    images = _images(series, "OCT")
    if len(series.findall("Image")) < int(series.findtext("NumImages") or 0):
        raise ReadError("It lists fewer images than its header counts.")
    request.uses(*(files := [_file(path, image) for image in images]))
    voxels = request.stack(len(files), lambda bscan: load_picture(files[bscan]))
    bscans, _, ascans = voxels.shape
    rows: dict[str, np.ndarray] = {}
    for bscan, image in enumerate(images):
        for line in image.iter("SegLine"):
            stored = rows.setdefault(line.findtext("Name") or "", np.full((bscans, ascans), np.nan))
            stored[bscan] = np.array((line.findtext("Array") or "nan").replace(",", ".").split(), float)
    end = "Center" if images[0].find(f"{_CONTEXT}/Center") is not None else "End"
    ends = np.array(
        [[[_um(image, f"{at}/Coord/{axis}") for axis in "XY"] for at in ("Start", end)] for image in images], float
    )
    date, born = _date(study, "StudyDate"), _date(patient, "Birthdate")
    scan = Scan(
        voxels,
        Spacing(_um(images[0], "ScaleY") or None, _um(images[0], "ScaleX") or None),
        _EYES.get(series.findtext("Laterality")),
        _pattern((series.findtext("Type") or "").lower(), end == "Center"),
        scanner="Spectralis",
        boundaries=boundaries_of(rows, bscans, ascans),
        fundus=_fundus(path, series),
        visit=Visit.of(patient.findtext("PatientID"), date, born),
    )
    return request.place(scan, ends)


def _images(series: "Element", kind: str) -> list["Element"]:
    return [image for image in series.findall("Image") if image.findtext("ImageType/Type") == kind]


def _file(path: Path, image: "Element") -> Path:
    name = PureWindowsPath(image.findtext("ImageData/ExamURL") or "?").name
    if not (found := beside(path, name) or beside(path, PureWindowsPath(unquote(name)).name)):
        raise ReadError(f"Its picture {name} is missing. Keep the whole export in one folder.")
    return found


def _um(image: "Element", name: str) -> float | None:
    millimetres = image.findtext(f"{_CONTEXT}/{name}")
    return 1000 * float(millimetres.replace(",", ".")) if millimetres else None


def _pattern(kind: str, has_centre: bool) -> Pattern | None:
    return "circle" if has_centre or "circ" in kind else "radial" if "star" in kind or "radial" in kind else None


def _fundus(path: Path, series: "Element") -> Fundus | None:
    with contextlib.suppress(IndexError, ReadError, OSError):  # the B-scans are of use without it
        image = _images(series, "LOCALIZER")[0]
        across, down = _um(image, "ScaleX"), _um(image, "ScaleY")
        return Fundus(load_picture(_file(path, image)), (across, down) if across and down else None)
    return None


def _date(parent: "Element", name: str) -> datetime.date | None:
    with contextlib.suppress(ValueError, OverflowError):
        return datetime.date(*(int(parent.findtext(f"{name}/Date/{part}") or "") for part in ("Year", "Month", "Day")))
    return None


def _recognises(path: Path, head: bytes) -> bool:
    return b"<HEDX" in head if head else bool(descriptions_in(path))


READERS.add("xml", Reader("Heidelberg XML", (".xml",), _recognises, read_xml))
