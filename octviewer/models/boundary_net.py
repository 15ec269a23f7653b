"""The boundary network, its loss, and how its output becomes rows."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

_STRIDES = ((1, 2), (2, 1), (2, 2), (2, 2), (2, 2), (2, 2))
MULTIPLE = 32
"""The depth and the width of an input are multiples of this."""


def _convolution(inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> nn.Sequential:
    # A kernel of 4 where the stride is 2 keeps each output centred on the pixels that it stands for.
    kernel = (2 + stride[0], 2 + stride[1])
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class BoundaryNet(nn.Module):
    """A small U-Net: (N, 1, depth, width) images to (N, boundary, depth, width / 2) logits.

    Down each column the logits compete in a softmax with a constant 0, which stands for "not in this column".
    """

    def __init__(self, boundaries: int, channels: Sequence[int]) -> None:
        super().__init__()
        pairs = list(zip(channels, channels[1:], _STRIDES[1:], strict=False))
        self.first = _convolution(1, channels[0], _STRIDES[0])
        self.down = nn.ModuleList(nn.Sequential(_convolution(a, b, s), _convolution(b, b)) for a, b, s in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1, bias=False) for a, b, _ in reversed(pairs))
        self.up = nn.ModuleList(_convolution(a, a) for a, _, _ in reversed(pairs))
        self.head = nn.Conv2d(channels[0], boundaries, 1)

    def forward(self, images: Tensor) -> Tensor:
        skips = [self.first(images)]
        for down in self.down:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for narrow, up, skip in zip(self.narrow, self.up, reversed(skips), strict=True):
            features = up(functional.interpolate(narrow(features), skip.shape[2:]) + skip)
        logits: Tensor = self.head(features)
        return logits


def _near_peak(logits: Tensor, peak: Tensor, reach: int = 6) -> Tensor:
    """The softmax's mean row within `reach` of `peak`, so that a second, distant peak cannot pull it."""
    near = peak + torch.arange(-reach, reach + 1, device=logits.device)[:, None]
    inside = near.clamp(0, logits.shape[2] - 1)
    weights = logits.gather(2, inside).float().masked_fill(near != inside, -torch.inf).softmax(2)
    return (weights * near).sum(2)


def boundary_loss(logits: Tensor, rows: Tensor) -> Tensor:
    """Cross-entropy and smooth L1 against (N, boundary, width) rows: NaN is ungraded, out of the frame is absent."""
    rows = (rows[..., ::2] + rows[..., 1::2]) / 2
    logits = logits.float()
    graded, present = ~rows.isnan(), (rows >= 0) & (rows < logits.shape[2] - 1)
    rows = rows.where(present, 0)[:, :, None]
    above = rows.floor()
    at_label = torch.lerp(logits.gather(2, above.long()), logits.gather(2, above.long() + 1), rows - above)[:, :, 0]
    entropy = functional.softplus(logits.logsumexp(2)) - at_label * present
    distance = functional.smooth_l1_loss(_near_peak(logits, rows.round().long(), 10), rows[:, :, 0], reduction="none")
    return (entropy * graded + 0.3 * distance * present).sum() / graded.sum().clamp(min=1)


def decode(logits: Tensor) -> tuple[Tensor, Tensor]:
    """(N, boundary, width / 2) rows, and the log odds that each boundary is in its column at all."""
    return _near_peak(logits, logits.max(2, keepdim=True).indices), logits.logsumexp(2)
