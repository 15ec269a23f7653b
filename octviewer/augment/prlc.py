"""Partial retinal layer copying: a piece of a few layers is pasted into the background."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from octviewer.augment import AUGMENTATIONS, setting
from octviewer.augment.tensors import Array, copy_where, on_the_cpu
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
    """Paste a piece of a few layers into the background.

    The defaults are the paper's: 1 to 3 layers, and from 20 columns to the whole width.
    """

    max_layers: int = setting(3, 1, 9)
    min_width: int = setting(20, 1, 500)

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

    def apply(self, image: Array, rows: Rows, paste: Paste | None) -> tuple[Array, Rows]:
        pasted, depth = array_namespace(image).asarray(image, copy=True), image.shape[-2]
        if paste is not None:
            edges = np.ceil(rows[[paste.upper, paste.lower], ..., None, paste.source])
            edges = edges.clip(max(-paste.drop, 0), min(depth - paste.drop, depth))
            first, last = int(np.fmin.reduce(edges[0], None)), int(np.fmax.reduce(edges[1], None))
            top, end = np.where(edges[0] < edges[1], edges, 0).astype(np.min_scalar_type(depth))  # small is quick
            centres = np.arange(first, last, dtype=top.dtype)[:, None]
            target = pasted[..., first + paste.drop : last + paste.drop, paste.target]
            copy_where(target, image[..., first:last, paste.source], (top <= centres) & (centres < end))
        return pasted, rows


def prlc(image: Array, rows: Any, rng: np.random.Generator, each: bool = False) -> Array:
    """A copy of a B-scan or a stack with one random paste; an unchanged copy only where there is no room.

    It takes arrays, or tensors on any device. With `each`, every B-scan of a stack gets a paste of its own.
    """
    rows, step = on_the_cpu(rows), Prlc()
    if each:
        pairs = zip(image, rows.swapaxes(0, 1), strict=True)
        pasted: Array = array_namespace(image).stack([prlc(*pair, rng) for pair in pairs])
        return pasted
    return step.apply(image, rows, step.sample(rng, image, rows))[0]


AUGMENTATIONS.add("prlc", Prlc)
