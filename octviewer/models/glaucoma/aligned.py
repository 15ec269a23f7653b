"""The shipped network. It follows the retina through the cube, so that its few weights need not learn the eye's pose."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from octviewer.models.glaucoma.network import CubeNet

SLAB = 10
"""Rows kept in each A-scan, half above the middle of its tissue and half from there down."""


def blurred(maps: Tensor, across: float, along: float) -> Tensor:
    """(..., B-scan, A-scan) maps under a Gaussian, with the two widths in samples."""

    def smoothing(count: int, sigma: float) -> Tensor:
        places = torch.arange(count, device=maps.device)
        weights = torch.exp(-(((places[:, None] - places) / sigma) ** 2) / 2)
        return functional.threshold(weights / weights.sum(1, keepdim=True), 1e-6, 0)  # denormal numbers are slow

    return smoothing(maps.shape[-2], across) @ maps @ smoothing(maps.shape[-1], along).T


def tissue_middle(cubes: Tensor) -> Tensor:
    """(N, 1, B-scan, A-scan): the row at the centre of each A-scan's bright tissue."""
    weights = (blurred(cubes.detach(), 0.5, 1) - 0.25).clamp(min=0) + 1e-4
    rows = torch.arange(cubes.shape[1], device=cubes.device).view(-1, 1, 1)
    return blurred((weights * rows).sum(1, keepdim=True), 0.7, 1.5) / blurred(weights.sum(1, keepdim=True), 0.7, 1.5)


def _slab_rows(middle: Tensor) -> Tensor:
    return middle.round().long() + torch.arange(-SLAB // 2, SLAB // 2, device=middle.device).view(-1, 1, 1)


def flattened(cubes: Tensor) -> tuple[Tensor, Tensor]:
    """The slab around the tissue, moved by whole rows so as to keep its speckle, and the tissue's middle."""
    rows = _slab_rows(middle := tissue_middle(cubes))
    inside = rows.clamp(0, cubes.shape[1] - 1)
    return cubes.gather(1, inside) * (rows == inside), middle


def relief(middle: Tensor) -> Tensor:
    """How far the tissue lies below its surroundings: the cup."""
    return (middle - blurred(middle, 8, 8)).clamp(-4, 6) / 2


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class AlignedNet(CubeNet):
    """One 3D convolution over the slab, a mean over depth, and a small 2D network on the central 4.5 mm."""

    extras = 2
    _MARGIN = 8

    def __init__(self, channels: int = 16) -> None:
        super().__init__()
        self.stem, self.stem_relu = nn.Conv2d(5, channels, 4, 2, 1), nn.ReLU()
        self.body = nn.Sequential(
            nn.BatchNorm2d(channels),
            convolution(channels, channels),
            nn.AvgPool2d(2),
            convolution(channels, channels),
            convolution(channels, 2 * channels, 2),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(2 * channels, 1),
            nn.Flatten(0),
        )

    def prepare(self, cubes: Tensor) -> Tensor:
        slab, middle = flattened(cubes)
        return torch.cat([slab, middle.round() - middle, relief(middle)], 1)

    def features(self, prepared: Tensor) -> Tensor:
        slab, offset, cup = prepared[..., self._MARGIN : -self._MARGIN, self._MARGIN : -self._MARGIN].split(
            [SLAB, 1, 1], 1
        )
        depth = (offset + torch.arange(1 - SLAB // 2, SLAB // 2 - 1, device=slab.device).view(-1, 1, 1)) / 2
        # Each row with its two neighbours as channels: a 3D convolution, several times quicker on a CPU.
        voxels = torch.stack([slab[:, :-2], slab[:, 1:-1], slab[:, 2:], depth, cup.expand_as(depth)], -1)
        features: Tensor = self.stem_relu(self.stem(voxels.flatten(0, 1).movedim(-1, 1)))
        return features.unflatten(0, (len(prepared), -1)).transpose(1, 2)  # type: ignore[no-untyped-call, no-any-return]

    def classify(self, features: Tensor) -> Tensor:
        pooled = features.movedim(1, -1).mean(1).movedim(-1, 1)  # with the channels last in memory, as they came
        logits: Tensor = self.body(pooled)
        return logits

    def placed(self, maps: Tensor, cubes: Tensor) -> Tensor:
        slab = functional.pad(
            functional.interpolate(maps, scale_factor=2.0, mode="bilinear"), [self._MARGIN] * 4 + [1, 1]
        )
        rows = _slab_rows(tissue_middle(cubes))
        inside = rows.clamp(0, cubes.shape[1] - 1)
        return torch.zeros_like(cubes).scatter_add(1, inside, slab * (rows == inside))
