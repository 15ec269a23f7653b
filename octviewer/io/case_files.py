"""The two kinds of file in a case, to and from bytes. docs/case-files.md gives the layout."""

import contextlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from octviewer.core.boundaries import Boundaries, merged_names
from octviewer.core.case import Label, Prediction
from octviewer.core.errors import CaseError

FORMAT_VERSION = 1
_PREDICTED = ("done", "uncertainty", "fluid_bits")


@dataclass(frozen=True)
class Grading:
    """One grader's labels. `replaces` names the files that this one was made from and makes obsolete."""

    grader: str
    labels: Mapping[int, Label]
    replaces: frozenset[str]


def prediction_bytes(prediction: Prediction) -> bytes:
    boundaries = prediction.boundaries
    arrays = {name: getattr(prediction, name) for name in _PREDICTED}
    return _pack(model=prediction.model, names=list(boundaries.names), rows=boundaries.rows, **arrays)


def read_prediction(path: Path) -> Prediction:
    with _unpacked(path) as data:
        return Prediction(data["model"], Boundaries(data["names"], data["rows"]), *(data[name] for name in _PREDICTED))


def grading_bytes(grading: Grading) -> bytes:
    labels = list(grading.labels.values())
    names = merged_names(*dict.fromkeys(label.names for label in labels))
    return _pack(
        grader=grading.grader,
        replaces=sorted(grading.replaces),
        names=list(names),
        bscans=np.array(list(grading.labels), int),
        rows=np.array([label.aligned(names) for label in labels], np.float32),
        has=np.array([[name in label.names for name in names] for label in labels], bool),
        model=[label.model or "" for label in labels],
        corrected=np.array([label.corrected for label in labels], bool),
        approved=np.array([label.approved for label in labels], bool),
    )


def read_grading(path: Path) -> Grading:
    with _unpacked(path) as data:
        columns = (data[name] for name in ("bscans", "rows", "has", "model", "corrected", "approved"))
        labels = {
            int(bscan): Label(tuple(data["names"][has]), rows[has], model or None, bool(corrected), bool(approved))
            for bscan, rows, has, model, corrected, approved in zip(*columns, strict=True)
        }
        return Grading(data["grader"], labels, frozenset(data["replaces"]))


def _pack(**values: Any) -> bytes:
    import h5py  # a scan without a case opens without waiting for it

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                compression = "gzip" if value.dtype == np.uint8 else None
                file.create_dataset(name, data=value, fletcher32=value.size > 0, compression=compression)
            else:
                file.create_dataset(name, data=value, dtype=h5py.string_dtype())
    return buffer.getvalue()


@contextlib.contextmanager
def _unpacked(path: Path) -> Iterator[dict[str, Any]]:
    import h5py

    contents = io.BytesIO(path.read_bytes())
    try:
        with h5py.File(contents) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise CaseError(f"{path} was written by a newer octviewer. Upgrade to open it; it is unchanged.")
            yield {name: (data.asstr() if data.dtype == object else data)[()] for name, data in file.items()}
    except (OSError, KeyError, ValueError, IndexError, RuntimeError) as error:
        raise CaseError(
            f"{path} is damaged ({error}). Restore it from a backup, or move it away to open the scan without it."
        ) from error
