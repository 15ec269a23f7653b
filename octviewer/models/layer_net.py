"""What training and inference need of a boundary network."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from octviewer.core.errors import ModelError

MULTIPLE = 32
"""The depth and the width of an input are multiples of this."""


class LayerNet(nn.Module):
    """From (N, 1, depth, width) to logits: (N, boundary, width / `cell`, depth), and (N, depth, width) of fluid."""

    head: nn.Conv2d
    cell: ClassVar[int] = 1
    stack: ClassVar[int] = 1
    """Above 1, a batch is that many neighbouring B-scans, which it reads together."""
    batch: ClassVar[int] = 1
    window: ClassVar[tuple[int | None, int | None]] = (None, None)
    """The depth and the width that it trains on; None is the whole B-scan's."""

    def loss(self, images: Tensor, rows: Tensor, fluid: Tensor) -> Tensor:
        """Against (N, boundary, width) rows and fluid from 0 to 1. In both, NaN is ungraded."""
        raise NotImplementedError

    def decode(self, logits: Tensor) -> Tensor:
        """(3, N, boundary, width / `cell`): the row, the spread about it, and the log odds that there is one."""
        raise NotImplementedError

    def grow(self, sources: list[int | None]) -> None:
        """Give it these boundaries: each one of its own by index, or None for a new one."""
        if None in sources:
            raise ModelError("This kind of network cannot take on new boundaries. Start from retina-layers.")

    def frozen(self, device: torch.device, precision: torch.dtype) -> "LayerNet":
        """Ready for inference. It may keep more precision than is asked for."""
        return self.eval().requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]
