"""A scan's A-scans as a plane: what lies at any place in the fundus view, for rasters and radial scans alike."""

from dataclasses import dataclass

import numpy as np

from octviewer.core.arrays import Floats, Indices, Mask
from octviewer.core.geometry import lines, offsets
from octviewer.core.scan import Scan


@dataclass(frozen=True, eq=False)
class Lookup:
    """For some points: the A-scans around each, as (neighbour, point) indices into (B-scan × A-scan), with weights."""

    indices: Indices
    weights: Floats
    nearest: Indices
    inside: Mask

    def gather(self, values: Floats) -> Floats:
        """(..., neighbour, point) from (..., B-scan, A-scan)."""
        return values.reshape(*values.shape[:-2], -1).take(self.indices, -1)

    def blend(self, gathered: Floats) -> Floats:
        """(..., point): unknown outside the scan, and where most of the weight falls on unknown values."""
        known = np.isfinite(gathered)
        share = np.einsum("...np,np->...p", known, self.weights)
        total = np.einsum("...np,np->...p", np.where(known, gathered, 0), self.weights)
        return np.asarray(total / np.where(self.inside & (share > 0.5), share, np.nan))

    def __call__(self, values: Floats) -> Floats:
        return self.blend(self.gather(values))


class Plane:
    """Values are linear along a B-scan, and cubic between B-scans, which may lie far apart."""

    def __init__(self, ends: Floats, ascans: int, lateral: float, radial: bool) -> None:
        self.ends, self._ascans, self._lateral, self._radial = ends, ascans, lateral, radial
        along = ends[:, 1] - ends[:, 0]
        self._along = along / np.hypot(*along.T)[:, None]
        corners = np.concatenate(
            [self.places(np.arange(len(ends)), np.full(len(ends), x)) for x in (-0.5, ascans - 0.5)]
        )
        self.middle: Floats = corners.mean(0)
        if radial:  # each B-scan is two spokes, and the ring of them is repeated at both ends
            angles = np.arctan2(self._along[:, 1], self._along[:, 0])
            across = np.concatenate([angles, angles + np.pi]) % (2 * np.pi)
            across = np.concatenate([across - 2 * np.pi, across, across + 2 * np.pi])
        else:
            across = offsets(ends)
        self._order = np.argsort(across, kind="stable")
        self._knots = across[self._order] + 1e-9 * np.arange(len(across))
        steps = np.diff(self._knots)
        self._reach = self._knots[0] - steps[0] / 2, self._knots[-1] + steps[-1] / 2
        self.size: Floats = np.ptp(corners, axis=0) + (0 if radial else steps.mean() * np.abs(self._along[0, ::-1]))
        """The width and the height of what is covered."""

    @classmethod
    def of(cls, scan: Scan) -> "Plane | None":
        """None for what covers no area, or lacks the spacing."""
        ends, lateral = lines(scan), scan.spacing.lateral
        if scan.pattern not in ("raster", "radial") or len(scan.voxels) < 2 or ends is None or not lateral:
            return None
        return cls(ends, scan.voxels.shape[2], lateral, scan.pattern == "radial")

    def places(self, bscans: Indices, columns: Floats) -> Floats:
        """(point, x or y)"""
        return np.asarray(self.ends[bscans, 0] + self._along[bscans] * (columns[:, None] + 0.5) * self._lateral)

    def areas(self) -> Floats:
        """(B-scan, A-scan) or one to broadcast: the square micrometres that each A-scan stands for."""
        bscans, widths = len(self.ends), np.empty(len(self._knots))
        widths[self._order] = np.gradient(self._knots)
        if not self._radial:
            return widths[:, None] * self._lateral
        radii = np.abs(np.arange(self._ascans) - (self._ascans - 1) / 2) * self._lateral
        return np.asarray(widths[2 * bscans : 3 * bscans, None] * radii * self._lateral)

    def place(self, bscan: float, column: float) -> Floats:
        """Of a point that may lie between two B-scans."""
        first = int(np.clip(bscan, 0, len(self.ends) - 2))
        near, far = self.places(np.array([first, first + 1]), np.array([column, column]))
        return np.asarray(near + (bscan - first) * (far - near))

    def index(self, place: Floats) -> tuple[float, float]:
        """The inverse of `place`. In a radial scan it gives the nearest point of a B-scan."""
        lines, weights, columns, _ = self._neighbours(place[None])
        if self._radial:
            return float(lines[best := weights[:, 0].argmax(), 0]), float(columns[best, 0])
        bscan = np.interp(self._across(place[None])[0], self._knots, self._order)
        return float(bscan), float(weights[:, 0] @ columns[:, 0])

    def lookup(self, points: Floats) -> Lookup:
        lines, weights, columns, inside = self._neighbours(points)
        main = weights.argmax(0), np.arange(len(points))
        inside &= np.abs(columns[main] - (self._ascans - 1) / 2) <= self._ascans / 2
        columns = columns.clip(0, self._ascans - 1.001)
        left, share = lines * self._ascans + columns.astype(int), columns % 1
        both = np.concatenate([weights * (1 - share), weights * share]).astype(np.float32)
        return Lookup(np.concatenate([left, left + 1]), both, left[main] + (share[main] > 0.5), inside)

    def _across(self, points: Floats) -> Floats:
        if self._radial:
            return np.asarray(np.arctan2(*(points - self.middle).T[::-1]) % (2 * np.pi))
        return np.asarray((points - self.ends[0, 0]) @ (-self._along[0, 1], self._along[0, 0]))

    def _neighbours(self, points: Floats) -> tuple[Indices, Floats, Floats, Mask]:
        """(4, point): the B-scans on either side, their weights and the column in each; and which points they span."""
        across, knots = self._across(points), self._knots
        chosen = (np.searchsorted(knots, across).clip(1, len(knots) - 1) + np.arange(-2, 2)[:, None]).clip(
            0, len(knots) - 1
        )
        before, start, stop, after = knots[chosen]
        t = ((across - start) / (stop - start)).clip(0, 1)
        rise = t * t * (3 - 2 * t)  # Hermite's basis, with each slope taken from the two neighbours
        lead, trail = (
            t * (1 - t) ** 2 * (stop - start) / (stop - before),
            t * t * (t - 1) * (stop - start) / (after - start),
        )
        weights = np.stack([-lead, 1 - rise - trail, rise + lead, trail])
        spoke, bscans = np.divmod(self._order[chosen], len(self.ends))
        if self._radial:
            reach = ((self.middle - self.ends[:, 0]) * self._along).sum(1)[bscans]
            reach = reach + np.hypot(*(points - self.middle).T) * (1 - 2 * (spoke % 2))
        else:
            reach = points @ self._along[0] - (self.ends[:, 0] @ self._along[0])[bscans]
        return bscans, weights, reach / self._lateral - 0.5, (across >= self._reach[0]) & (across <= self._reach[1])


def square(centre: Floats, half: float, count: int) -> Floats:
    """(count × count, x or y): the centres of an image's pixels, row by row."""
    steps = ((np.arange(count) + 0.5) / count * 2 - 1) * half
    return np.asarray(np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) + centre)
