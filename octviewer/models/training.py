"""The training loop for the boundary network."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from octviewer.core.errors import ModelError
from octviewer.io.atomic import write_atomically
from octviewer.models.boundary_net import BoundaryNet, boundary_loss, fluid_loss
from octviewer.models.card import BoundaryCard, save_model
from octviewer.models.crops import Crops
from octviewer.models.datasets import Graded
from octviewer.models.device import choose_device, mixed_precision

_BATCH, _RATE, _WARM_UP, _CHECKPOINT_EVERY = 8, 6e-3, 100, 250


def train_boundaries(
    scans: Sequence[Graded], card: BoundaryCard, folder: Path, steps: int, seed: int = 0, device: str | None = None
) -> Iterator[tuple[int, float]]:
    """Train the network that `card` describes into `folder`, yielding (steps done, loss).

    A run that was stopped resumes from its checkpoint and ends with the same weights, since each step's
    crops and rate depend only on the seed and the step. The last step's weights are kept; none are selected.
    """
    target = choose_device(device)
    torch.manual_seed(seed)
    network = BoundaryNet(len(card.boundaries), card.channels).to(target, memory_format=torch.channels_last)  # type: ignore[call-overload]
    descent, crops = _Descent(network), Crops(scans)
    checkpoint, plan = folder / "checkpoint.safetensors", (steps, seed)
    for step in range(descent.restore(checkpoint, plan) if checkpoint.exists() else 0, steps):
        batch = crops.batch(_BATCH, np.random.default_rng([seed, step]))
        images, rows, fluid = (torch.from_numpy(array).to(target) for array in batch)
        with mixed_precision(target):
            boundary_logits, fluid_logits = network(images.contiguous(memory_format=torch.channels_last))
        loss = boundary_loss(boundary_logits, rows) + fluid_loss(fluid_logits, fluid)
        descent.step(loss, _RATE * min((step + 1) / _WARM_UP, (1 + math.cos(math.pi * step / steps)) / 2))
        if (step + 1) % _CHECKPOINT_EVERY == 0:
            descent.keep(checkpoint, (step + 1, *plan))
        yield step + 1, loss.item()
    save_model(folder, card, network)
    checkpoint.unlink(missing_ok=True)


class _Descent:
    """Muon for the hidden convolutions, which needs far fewer steps than AdamW, and AdamW for the rest."""

    def __init__(self, network: BoundaryNet) -> None:
        self._network = network
        hidden = {p for p in network.parameters() if p.ndim == 4 and p.shape[1] > 1 and p is not network.head.weight}
        # Muon takes only matrices, so it is given views of the kernels.
        self._matrices = {p: nn.Parameter(_matrix(p.detach())) for p in network.parameters() if p in hidden}
        self._optimisers = {
            "muon": torch.optim.Muon(self._matrices.values(), weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            "adamw": torch.optim.AdamW([p for p in network.parameters() if p not in hidden], weight_decay=0.01),
        }

    def step(self, loss: Tensor, rate: float) -> None:
        self._network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), 2.0)
        for kernel, matrix in self._matrices.items():
            matrix.grad = None if kernel.grad is None else _matrix(kernel.grad)
        for optimiser in self._optimisers.values():
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

    def keep(self, path: Path, progress: tuple[int, ...]) -> None:
        tensors = {f"network//{name}": tensor for name, tensor in self._network.state_dict().items()}
        for kind, optimiser in self._optimisers.items():
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{kind}/{index}/{name}": tensor for name, tensor in state.items()}
        tensors["run//progress"] = torch.tensor(progress)
        write_atomically(path, save({name: tensor.contiguous() for name, tensor in tensors.items()}))

    def restore(self, path: Path, plan: tuple[int, int]) -> int:
        """Take up a kept run, and return how many steps it has done."""
        groups: dict[str, dict[str, dict[str, Tensor]]] = {}
        for key, tensor in load_file(path).items():
            kind, index, name = key.split("/")
            groups.setdefault(kind, {}).setdefault(index, {})[name] = tensor
        done, steps, seed = groups["run"][""]["progress"].tolist()
        if (steps, seed) != plan:
            raise ModelError(
                f"{path.parent} holds a run of {steps} steps with seed {seed}. Use those, or another folder."
            )
        self._network.load_state_dict(groups["network"][""])
        for kind, optimiser in self._optimisers.items():
            state = {int(index): values for index, values in groups[kind].items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return int(done)


def _matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
