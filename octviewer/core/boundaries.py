"""Layer boundaries, as one row for each A-scan."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from octviewer.core.arrays import Rows

STANDARD_NAMES = ("ILM", "RNFL-GCL", "GCL-IPL", "IPL-INL", "INL-OPL", "OPL-ONL", "ELM", "IS-OS", "OS-RPE", "BM")

_TISSUES = ("RNFL", "GCL", "IPL", "INL", "OPL", "ONL", "IS", "OS", "RPE")

UNKNOWN_LAYER = 255
"""In a mask: a pixel whose layer is not settled, because a boundary next to it is unknown."""


class Boundaries:
    """Named boundaries, top down. `rows` is float32 (boundary, B-scan, A-scan)."""

    def __init__(self, names: Iterable[str], rows: ArrayLike) -> None:
        self.names = tuple(str(name) for name in names)
        self.rows: Rows = np.asarray(rows, np.float32)
        if self.rows.ndim != 3 or len(self.rows) != len(self.names):
            raise ValueError(f"Rows must be ({len(self.names)} boundaries, B-scans, A-scans), not {self.rows.shape}.")
        if len(set(self.names)) != len(self.names):
            raise ValueError(f"Two boundaries have the same name: {', '.join(self.names)}.")

    @classmethod
    def from_mapping(cls, rows: Mapping[str, Rows], bscans: int, ascans: int) -> "Boundaries":
        return cls(rows, np.reshape(list(rows.values()), (len(rows), bscans, ascans)))

    def __getitem__(self, name: str) -> Rows:
        """One boundary, (B-scan, A-scan)."""
        if name not in self.names:
            raise KeyError(f"There is no boundary {name!r}, only: {', '.join(self.names) or 'none'}.")
        rows: Rows = self.rows[self.names.index(name)]
        return rows

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Boundaries({self.names}, {self.rows.shape[1]} B-scans, {self.rows.shape[2]} A-scans)"

    def aligned(self, names: Sequence[str]) -> Rows:
        return aligned(self.names, self.rows, names)

    def mask(self, bscan: int, depth: int) -> NDArray[np.uint8]:
        """(depth, A-scan): how many boundaries lie at or above each pixel's centre, or `UNKNOWN_LAYER`."""
        rows, centres = self.rows[:, bscan, None, :], np.arange(depth)[:, None]
        number = np.arange(len(self), dtype=np.uint8)[:, None, None]
        at_least = ((rows <= centres) * (number + 1)).max(0, initial=0)
        at_most = np.where(rows > centres, number, len(self)).min(0, initial=len(self))
        return np.where(at_least == at_most, at_least, UNKNOWN_LAYER).astype(np.uint8)


def aligned(names: Sequence[str], rows: Rows, wanted: Sequence[str]) -> Rows:
    """(wanted, ...) from (name, ...) rows, unknown for a boundary that they lack."""
    padded = np.concatenate([rows, np.full((1, *rows.shape[1:]), np.nan, np.float32)])
    return padded[[names.index(name) if name in names else -1 for name in wanted]]


def median(rows: Rows) -> Rows:
    """Along the first axis, over what is known."""
    ordered, count = np.sort(rows, 0), np.isfinite(rows).sum(0, keepdims=True)
    lower, upper = (np.take_along_axis(ordered, index, 0)[0] for index in ((count - 1) // 2, count // 2))
    return np.asarray((lower + upper) / 2)


def in_order(rows: Rows) -> Rows:
    """(boundary, ...) rows with each boundary lowered to no higher than those before it. Unknown stays unknown."""
    if not (rows[1:] < rows[:-1]).any() and not np.isnan(rows[1:-1]).any():  # the usual case, and ten times quicker
        return rows.copy()
    return np.where(np.isnan(rows), rows, np.fmax.accumulate(rows))


def merged_names(*lists: Sequence[str]) -> tuple[str, ...]:
    """Several top-down lists of names as one. A name of the user's own stays below the name before it."""
    merged = list(STANDARD_NAMES)
    for names in lists:
        place = 0
        for name in names:
            if name not in merged:
                merged.insert(place, name)
            place = merged.index(name) + 1
    return tuple(name for name in merged if any(name in names for names in lists))


def layer_name(upper: str, lower: str) -> str:
    """What lies between two boundaries: 'INL', 'GCL+IPL', 'retina', or 'ILM to ELM'."""
    if (upper, lower) == ("ILM", "BM"):
        return "retina"
    if upper in STANDARD_NAMES and lower in STANDARD_NAMES:
        tissues = _TISSUES[STANDARD_NAMES.index(upper) : STANDARD_NAMES.index(lower)]
        if 1 <= len(tissues) <= 2:
            return "+".join(tissues)
    return f"{upper} to {lower}"
