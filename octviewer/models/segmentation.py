"""Finding the boundaries of a scan with a trained network."""

import functools
import os
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from octviewer.core.arrays import Pixels, Rows
from octviewer.core.boundaries import Boundaries, in_order
from octviewer.core.case import Prediction
from octviewer.core.errors import ModelError
from octviewer.core.intensity import normalised
from octviewer.core.scan import Scan
from octviewer.models.boundary_net import MULTIPLE, BoundaryNet, decode
from octviewer.models.card import BoundaryCard, load_card, load_weights, model_folder, weights_stamp
from octviewer.models.device import choose_device

_ABSENT_BELOW = -2.0
"""A boundary is left unknown where the log odds that it is in the column fall below this."""


def segment(scan: Scan, model: str | os.PathLike[str] | None = None, device: str | None = None) -> Boundaries:
    """The scan's boundaries. `model` is a name or a folder; by default the shipped model runs on the best device."""
    return predict(scan, model, device).boundaries


def predict(scan: Scan, model: str | os.PathLike[str] | None = None, device: str | None = None) -> Prediction:
    """As `segment`, with the identity of the model, ready to be kept in a case."""
    folder = model_folder(model or "retina-layers")
    segmenter = _segmenter(folder, weights_stamp(folder), choose_device(device))
    rows = np.stack([segmenter.rows(image, scan) for image in scan.voxels], axis=1)
    return Prediction(segmenter.name, Boundaries(segmenter.card.boundaries, rows), np.ones(len(scan.voxels), bool))


class _Segmenter:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self.card = load_card(folder, BoundaryCard)
        self._network = BoundaryNet(len(self.card.boundaries), self.card.channels).eval()
        self.name = f"{self.card.name}@{load_weights(folder, self._network)}"
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device = device

    @torch.inference_mode()
    def rows(self, image: Pixels, scan: Scan) -> Rows:
        """(boundary, A-scan) for one of the scan's B-scans."""
        depth, width = image.shape
        height, length = size = self._working_size(scan)
        pixels = torch.from_numpy(normalised(image))[None, None]
        if size != image.shape:
            pixels = functional.interpolate(pixels, size, mode="bilinear", antialias=True)
        # A margin gives the outermost columns some context; a circle's is its other end.
        margin = MULTIPLE // 2
        padded = np.pad(
            pixels[0, 0].numpy(),
            ((0, 0), (margin, margin + -length % MULTIPLE)),
            "wrap" if scan.pattern == "circle" else "reflect",
        )
        batch = functional.pad(torch.from_numpy(padded), (0, 0, 0, -height % MULTIPLE))[None, None]
        logits = self._network(batch.to(self._device, memory_format=torch.channels_last))
        rows, odds = (values[0].cpu().numpy() for values in decode(logits[:, :, :height]))
        # The network answers for each pair of working columns.
        places = ((np.arange(width) + 0.5) * length / width + margin) / 2 - 0.5
        rows, odds = (np.array([np.interp(places, np.arange(len(line)), line) for line in x]) for x in (rows, odds))
        rows = ((rows + 0.5) * depth / height - 0.5).clip(0, depth - 1)
        return in_order(np.where(odds > _ABSENT_BELOW, rows, np.nan))

    def _working_size(self, scan: Scan) -> tuple[int, int]:
        """The B-scan's size at the spacing that the network knows."""
        _, depth, width = scan.voxels.shape
        axial, lateral = scan.spacing.axial, scan.spacing.lateral
        if axial is None and depth > 700:
            # So many rows mean a finely sampled scan: such scanners image about 2 mm by 6 mm.
            # This guess only sizes the network's input; no result is ever given in its units.
            axial, lateral = 2000 / depth, lateral or 6000 / width
        if axial and abs(axial / self.card.axial_um - 1) > 0.05:
            depth = round(depth * axial / self.card.axial_um)
        if lateral:
            width = round(width * lateral / np.clip(lateral, *self.card.lateral_um))
        if not (min(depth, width) >= 8 and depth * width <= 16_000_000):
            raise ModelError(
                f"At the model's spacing each B-scan would be {depth} × {width} pixels, which is not a retinal scan. "
                "Check the scan's axes and spacing."
            )
        return depth, width


@functools.lru_cache(maxsize=2)
def _segmenter(folder: Path, stamp: int, device: torch.device) -> _Segmenter:
    """`stamp` only keeps a retrained model from being answered out of the cache."""
    return _Segmenter(folder, device)
