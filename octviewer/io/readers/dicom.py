"""DICOM Ophthalmic Tomography: one file a scan, with a frame for each B-scan."""

import contextlib
import datetime
import threading
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.arrays import Pixels
from octviewer.core.errors import ReadError
from octviewer.core.scan import Eye, Fundus, Pattern, Scan, Spacing, Visit
from octviewer.io.readers import READERS, Reader, Request, check_length, check_size

TOMOGRAPHY = "1.2.840.10008.5.1.4.1.1.77.1.5.4"
_EYES: dict[str, Eye] = {"R": "OD", "L": "OS"}
_SCANNERS = {"zeiss": "Cirrus", "heidelberg": "Spectralis", "topcon": "Topcon", "optovue": "Optovue"}
_PIXEL_DATA = 0x7FE00010
_quiet = threading.Lock()


def is_dicom(path: Path, head: bytes) -> bool:
    return head[128:132] == b"DICM"


def group(dataset: Any, frame: int, name: str) -> Any:
    """The first item of a functional group: the frame's own, or else the shared one, or else an empty one."""
    own = dataset.get("PerFrameFunctionalGroupsSequence") or []
    for groups in (*own[frame : frame + 1], *dataset.get("SharedFunctionalGroupsSequence", [])):
        if items := groups.get(name):
            return items[0]
    return {}


def read_dicom(request: Request) -> Scan:
    import pydicom

    with _quiet, warnings.catch_warnings(action="ignore"):  # pydicom's warnings quote values, such as names
        dataset = pydicom.dcmread(request.path, defer_size=4096)
        if dataset.get("SOPClassUID") != TOMOGRAPHY and dataset.get("Modality") != "OPT":
            raise ReadError("It is a DICOM file, but holds no Ophthalmic Tomography image.")
        maker = str(dataset.get("Manufacturer", "")).lower()
        scanner = next((name for word, name in _SCANNERS.items() if word in maker), None)
        try:
            voxels = _voxels(request, dataset)
        except (KeyError, RuntimeError, ValueError, OSError) as error:
            if scanner == "Cirrus":
                raise ReadError("Zeiss has scrambled or left out its pixels. Export the scan as .img.") from error
            raise
        measures = group(dataset, 0, "PixelMeasuresSequence") or dataset
        axial, lateral = (1000 * float(size) or None for size in measures.get("PixelSpacing") or (0, 0))
        eye = _EYES.get(dataset.get("ImageLaterality") or dataset.get("Laterality"))
        scan = _placed(request, dataset, Scan(voxels, Spacing(axial, lateral), eye, scanner=scanner))
        if scan.pattern == "raster" and len(voxels) > 1 and not scan.spacing.bscan:
            name = next((name for name in ("SpacingBetweenSlices", "SliceThickness") if measures.get(name)), "")
            scan = scan.replace(spacing=replace(scan.spacing, bscan=1000 * abs(measures.get(name)) if name else None))
            scan = scan.replace(remarks=(f"The distance between B-scans is the file's {name}.",) * bool(name))
        return scan.replace(visit=_visit(dataset))


def _voxels(request: Request, dataset: Any) -> Pixels:
    from pydicom.encaps import generate_frames

    count, depth, ascans = shape = int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns
    check_size(shape)
    element, syntax = dataset.get_item(_PIXEL_DATA, keep_deferred=True), dataset.file_meta.TransferSyntaxUID
    if element is None:
        raise KeyError("it has no pixels")
    grey = dataset.SamplesPerPixel == 1 and dataset.PhotometricInterpretation == "MONOCHROME2"
    if grey and syntax.is_little_endian and not (syntax.is_compressed or syntax.is_deflated):
        dtype = np.dtype(f"<{'i' if dataset.PixelRepresentation else 'u'}{dataset.BitsAllocated // 8}")
        start, stride = element.value_tell, depth * ascans * dtype.itemsize
        check_length(request.path, start + count * stride)
        return request.stack(count, lambda frame: request.array(start + frame * stride, dtype, shape[1:]))
    if grey and (codec := _codec(syntax)):
        frames = list(generate_frames(dataset.PixelData, number_of_frames=count))
        if len(frames) != count or not all(b"\xff\xd9" in frame[-10:] for frame in frames):
            raise ValueError("some of its frames are missing")
        return request.stack(count, lambda frame: codec(frames[frame]))
    pixels = dataset.pixel_array.reshape(*shape, -1)[..., 0]
    return np.asarray(~pixels if dataset.PhotometricInterpretation == "MONOCHROME1" else pixels)


def _codec(syntax: Any) -> Any:
    """pydicom alone cannot decode lossless JPEG or JPEG-LS, and decodes the others one frame at a time."""
    import imagecodecs
    from pydicom import uid

    families = {"jpeg2k": uid.JPEG2000TransferSyntaxes, "jpegls": uid.JPEGLSTransferSyntaxes}
    families |= {"jpeg": uid.JPEGTransferSyntaxes}
    return next((getattr(imagecodecs, f"{name}_decode") for name, all in families.items() if syntax in all), None)


def _placed(request: Request, dataset: Any, scan: Scan) -> Scan:
    frames, (_, _, ascans), lateral = range(len(scan.voxels)), scan.voxels.shape, scan.spacing.lateral
    places = [group(dataset, frame, "OphthalmicFrameLocationSequence") for frame in frames]
    if all(len(place.get("ReferenceCoordinates") or ()) >= 4 for place in places):
        points = np.array([np.reshape(place.ReferenceCoordinates, (-1, 2))[:, ::-1] for place in places], float)
        ends, pattern = points[:, [0, -1]], _pattern(points, places[0].get("OphthalmicImageOrientation"))
        length = np.hypot(*(ends[0, 1] - ends[0, 0]))
        if pattern == "circle":
            ends[:, 1] = points.mean(1)
            length = 2 * np.pi * np.hypot(*(ends[0, 1] - ends[0, 0]))
        scan = scan.replace(pattern=pattern)
        if length:
            pixel_um = (lateral or 1) * ascans / float(length)
            image = _referenced(request.path, places[0].get("ReferencedSOPInstanceUID"))
            scan = request.place(scan, ends * pixel_um)
            if not lateral:  # the directions are known, and the distances are not
                return scan.replace(spacing=replace(scan.spacing, bscan=None), positions=None)
            return scan.replace(fundus=None if image is None else Fundus(image, (pixel_um, pixel_um)))
    corners = [group(dataset, frame, "PlanePositionSequence").get("ImagePositionPatient") for frame in frames]
    if len(corners) > 1 and all(corners):
        # Converters make up the patient's axes, so these give distances alone.
        down = 1000 * np.linalg.norm(np.array(corners, float) - np.array(corners[0], float), axis=1)
        placed = request.place(scan, np.stack(np.meshgrid((0, (lateral or 1) * ascans), down), -1))
        return placed.replace(orientation=None, positions=placed.positions if lateral else None)
    return scan


def _pattern(points: Pixels, orientation: str | None) -> Pattern:
    lines = points[:, -1] - points[:, 0]
    if orientation == "NONLINEAR":
        return "circle"
    turns = np.abs(np.sin(np.arctan2(*lines.T) - np.arctan2(*lines[0])))
    return "line" if len(points) == 1 else "radial" if turns.max() > 0.3 else "raster"


def _referenced(path: Path, uid: str | None) -> Pixels | None:
    """The fundus image, from the file of that UID among the nearest by name."""
    import pydicom
    from pydicom.filereader import read_file_meta_info

    files = sorted(path.parent.iterdir()) if uid else [path]
    for other in files[max(files.index(path) - 50, 0) :][:100]:
        with contextlib.suppress(Exception):  # a stray or damaged file is no reason to refuse the scan
            if other.is_file() and read_file_meta_info(other).MediaStorageSOPInstanceUID == uid:
                return pydicom.dcmread(other).pixel_array
    return None


def _visit(dataset: Any) -> Visit:
    date = _date(dataset.get("AcquisitionDateTime")) or _date(dataset.get("StudyDate"))
    born = _date(dataset.get("PatientBirthDate"))
    return Visit.of(str(dataset.get("PatientID") or ""), date, born)


def _date(stored: object) -> datetime.date | None:
    with contextlib.suppress(ValueError):
        date = datetime.date.fromisoformat(str(stored)[:8])
        return date if date.year > 1900 else None  # 1900 stands in for a date that was removed
    return None


READERS.add("dicom", Reader("DICOM", (".dcm", ".dicom"), is_dicom, read_dicom, rank=1))
