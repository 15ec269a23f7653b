"""Partial retinal layer copying: a piece of a few layers is pasted into the background."""

from dataclasses import dataclass

import numpy as np

from octviewer.augment import AUGMENTATIONS
from octviewer.core.arrays import Pixels, Rows

_ATTEMPTS = 300


@dataclass(frozen=True)
class Paste:
    """Copy what lies between boundaries `upper` and `lower` in the `source` columns to `target`, `drop` rows lower."""

    upper: int
    lower: int
    source: slice
    target: slice
    drop: int


@dataclass(frozen=True)
class Prlc:
    """The defaults are the paper's: 1 to 3 layers, and from 20 columns to the whole width."""

    max_layers: int = 3
    min_width: int = 20

    def sample(self, rng: np.random.Generator, image: Pixels, rows: Rows) -> Paste | None:
        """A paste that stays in the frame and off the retina, or None where no attempt finds room."""
        if len(rows) < 2:
            return None
        # The background is only known where the outermost boundaries are.
        known = np.isfinite(rows[0] + rows[-1])
        columns = np.flatnonzero(known.reshape(-1, known.shape[-1]).any(0))
        if not columns.size:
            return None
        ceiling = np.where(known, np.floor(np.fmin.reduce(rows)), -np.inf)
        floor = np.where(known, np.ceil(np.fmax.reduce(rows)), np.inf)
        span, depth = columns[-1] + 1 - columns[0], image.shape[-2]
        for _ in range(_ATTEMPTS):
            layers = int(rng.integers(1, min(self.max_layers, len(rows) - 1) + 1))
            upper = int(rng.integers(len(rows) - layers))
            width = rng.integers(min(self.min_width, span), span + 1)
            source, target = (slice(x, x + width) for x in columns[0] + rng.integers(span - width + 1, size=2))
            top, end = np.ceil(rows[[upper, upper + layers]][..., source]).clip(0, depth)
            if not (copied := top < end).any():
                continue
            top, end = top[copied], end[copied]
            drops = np.arange(-top.min(), depth - end.max() + 1)
            above = drops <= (ceiling[..., target][copied] - end).min()
            beneath = drops > (floor[..., target][copied] - top).max()
            if (free := drops[above | beneath]).size:
                return Paste(upper, upper + layers, source, target, int(rng.choice(free)))
        return None

    def apply(self, image: Pixels, rows: Rows, paste: Paste | None) -> tuple[Pixels, Rows]:
        pasted = image.copy()
        if paste is not None:
            top, end = rows[[paste.upper, paste.lower]][..., None, paste.source]
            centres = np.arange(image.shape[-2])[:, None]
            copied = (top <= centres) & (centres < end)
            pasted[..., paste.target][np.roll(copied, paste.drop, -2)] = image[..., paste.source][copied]
        return pasted, rows


def prlc(image: Pixels, rows: Rows, rng: np.random.Generator) -> Pixels:
    """A copy of a B-scan or a volume with one random paste; an unchanged copy only where there is no room."""
    image, rows, step = np.asarray(image), np.asarray(rows, np.float32), Prlc()
    return step.apply(image, rows, step.sample(rng, image, rows))[0]


AUGMENTATIONS.add("prlc", Prlc)
