"""The training loop for the boundary network."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save

from octviewer.core.errors import ModelError
from octviewer.core.scan import Scan
from octviewer.io.atomic import write_atomically
from octviewer.models.boundary_net import BoundaryNet, boundary_loss
from octviewer.models.card import BoundaryCard, save_model
from octviewer.models.crops import Crops
from octviewer.models.device import choose_device, mixed_precision

_BATCH, _RATE, _WARM_UP, _CHECKPOINT_EVERY = 6, 5e-3, 200, 250


def train_boundaries(
    scans: Sequence[Scan], card: BoundaryCard, folder: Path, steps: int, seed: int = 0, device: str | None = None
) -> Iterator[tuple[int, float]]:
    """Train the network that `card` describes into `folder`, yielding (steps done, loss).

    A run that was stopped resumes from its checkpoint and ends with the same weights, since each step's
    crops and rate depend only on the seed and the step. The last step's weights are kept; none are selected.
    """
    target = choose_device(device)
    torch.manual_seed(seed)
    network = BoundaryNet(len(card.boundaries), card.channels).to(target, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    checkpoint, plan = folder / "checkpoint.safetensors", (steps, seed)
    done = _restore(checkpoint, network, optimiser, plan) if checkpoint.exists() else 0
    crops = Crops(scans)
    for step in range(done, steps):
        images, rows = (
            torch.from_numpy(x).to(target) for x in crops.batch(_BATCH, np.random.default_rng([seed, step]))
        )
        with mixed_precision(target):
            logits = network(images.contiguous(memory_format=torch.channels_last))
        loss = boundary_loss(logits, rows)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, (1 + math.cos(math.pi * step / steps)) / 2)
        optimiser.step()
        if (step + 1) % _CHECKPOINT_EVERY == 0:
            _keep(checkpoint, network, optimiser, (step + 1, *plan))
        yield step + 1, loss.item()
    save_model(folder, card, network)
    checkpoint.unlink(missing_ok=True)


def _keep(path: Path, network: BoundaryNet, optimiser: torch.optim.Optimizer, progress: tuple[int, ...]) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    tensors["run/progress"] = torch.tensor(progress)
    write_atomically(path, save({name: tensor.contiguous() for name, tensor in tensors.items()}))


def _restore(path: Path, network: BoundaryNet, optimiser: torch.optim.Optimizer, plan: tuple[int, int]) -> int:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, tensor in load_file(path).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor
    done, steps, seed = groups.pop("run")["progress"].tolist()
    if (steps, seed) != plan:
        raise ModelError(f"{path.parent} holds a run of {steps} steps with seed {seed}. Use those, or another folder.")
    network.load_state_dict(groups.pop("network"))
    optimiser.load_state_dict(
        optimiser.state_dict() | {"state": {int(index): state for index, state in groups.items()}}
    )
    return int(done)
