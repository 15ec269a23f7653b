"""Makes a boundary model of any network that labels each pixel with its layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from octviewer.models.layer_net import LayerNet


def regions_of(rows: Tensor, depth: int) -> Tensor:
    """(N, depth, width): how many of the (N, boundary, width) rows lie at or above each pixel."""
    return (rows[:, :, None] <= torch.arange(depth, device=rows.device)[:, None]).sum(1)


class RegionNet(LayerNet):
    """`network` gives (N, boundary + 1, depth, width) logits of the regions, top down. Its weights keep their names."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def state_dict(self, *arguments: Any, **options: Any) -> Any:
        return self.network.state_dict(*arguments, **options)

    def load_state_dict(self, *arguments: Any, **options: Any) -> Any:
        return self.network.load_state_dict(*arguments, **options)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """In place of logits, each pixel's chance of lying above each boundary. It finds no fluid."""
        above = self.network(images).float().softmax(1).cumsum(1)[:, :-1]
        return above.transpose(2, 3), torch.full_like(images[:, 0], -1)

    def decode(self, logits: Tensor) -> Tensor:
        rows = logits.sum(3) - 0.5
        return torch.stack([rows, torch.minimum(logits, 1 - logits).sum(3), torch.full_like(rows, 6)])

    def loss(self, images: Tensor, rows: Tensor, fluid: Tensor) -> Tensor:
        graded = rows.isfinite().all(1)[:, None]
        each = functional.cross_entropy(
            self.network(images).float(), regions_of(rows, images.shape[2]), reduction="none"
        )
        return (each * graded).mean() / graded.float().mean().clamp(min=1e-6)
