"""A table of scans and their diagnoses, as people save one from a spreadsheet."""

import contextlib
import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from octviewer.core.arrays import Indices
from octviewer.core.errors import OctviewerError
from octviewer.measures.evaluation import ScoredSet

_ALIASES = {
    "file": ("filename", "file name", "path", "scan"),
    "label": ("diagnosis", "class"),
    "patient": ("patient id", "patientid", "subject", "subject id"),
}
_DIAGNOSES = dict.fromkeys(("glaucoma", "poag", "1", "yes", "true", "positive"), True) | dict.fromkeys(
    ("normal", "healthy", "control", "0", "no", "false", "negative"), False
)


@dataclass(frozen=True)
class Row:
    """`cells` has every column, by its name in lower case."""

    where: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        if (name := _column_name(column)) not in self.cells:
            raise OctviewerError(f"{self.where}: there is no column {column!r}, only: {', '.join(self.cells)}.")
        return self.cells[name]

    def diagnosis(self, column: str = "label") -> bool:
        """Whether the column says glaucoma."""
        word = self[column].casefold().removesuffix(".0").removesuffix(",0")
        if word not in _DIAGNOSES:
            raise OctviewerError(f"{self.where}: the {column} {self[column]!r} is neither glaucoma (1) nor normal (0).")
        return _DIAGNOSES[word]

    def probability(self, column: str) -> float:
        """NaN for an empty cell."""
        with contextlib.suppress(ValueError):
            number = float(self[column].replace(",", ".") or "nan")
            if not self[column] or 0 <= number <= 1:
                return number
        raise OctviewerError(f"{self.where}: the {column} {self[column]!r} is not a number from 0 to 1.")

    def path(self, folder: Path) -> Path:
        return folder / self["file"].replace("\\", "/")

    @property
    def patient(self) -> str:
        """The same for every spelling that a spreadsheet makes of one ID, so that no patient is split in two."""
        return self["patient"].casefold().removesuffix(".0").lstrip("0") or "0"


def read_label_table(path: Path) -> list[Row]:
    """Rows with a file, a label and a patient each. Titles above the header and empty rows are passed over."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise OctviewerError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise OctviewerError(f"Cannot read {path}. {error.strerror}.") from error
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise OctviewerError(f"{path.name}, line {reader.line_num}: {error}.") from error
        for index, (_, cells) in enumerate(lines):
            if _ALIASES.keys() <= set(header := [_column_name(cell) for cell in cells]):
                return _rows(path, header, lines[index + 1 :])
    raise OctviewerError(f"{path.name} needs a header with the columns file, label and patient.")


def patient_numbers(rows: Sequence[Row]) -> Indices:
    return np.unique([row.patient for row in rows], return_inverse=True)[1]


def scored_set(name: str, rows: Sequence[Row], groups: Sequence[str], graders: Sequence[str]) -> ScoredSet:
    """The rows with their subgroup and grader columns, and probabilities that are still to be filled in."""
    return ScoredSet(
        name,
        np.array([row.diagnosis() for row in rows]),
        patient_numbers(rows),
        np.full(len(rows), np.nan),
        {column: [row[column].casefold() for row in rows] for column in groups},
        {
            column: np.array([row.diagnosis(column) if row[column] else np.nan for row in rows], float)
            for column in graders
        },
    )


def _column_name(cell: str) -> str:
    name = " ".join(cell.casefold().replace("_", " ").split())
    return next((standard for standard, aliases in _ALIASES.items() if name in aliases), name)


def _rows(path: Path, header: list[str], lines: list[tuple[int, list[str]]]) -> list[Row]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise OctviewerError(f"{path.name} has two columns that mean {twice[0]!r}. Rename one.")
    rows: dict[str, Row] = {}
    for number, cells in lines:
        if not any(cells) or [_column_name(cell) for cell in cells] == header:
            continue
        row = Row(f"{path.name}, line {number}", dict(zip(header, cells + [""] * len(header), strict=False)))
        if any(cells[len(header) :]):
            raise OctviewerError(f"{row.where} has more cells than the header.")
        if empty := [name for name in _ALIASES if not row[name]]:
            raise OctviewerError(f"{row.where}: the {empty[0]} is missing.")
        row.diagnosis()
        if (first := rows.setdefault(row["file"], row)) is not row:
            raise OctviewerError(f"{row.where} repeats the file of {first.where}.")
    if not rows:
        raise OctviewerError(f"{path.name} lists no scans.")
    return list(rows.values())
