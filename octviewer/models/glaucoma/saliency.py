"""Where in the cube a glaucoma model found the evidence for the class that it predicts."""

import contextlib
import os
from collections.abc import Iterator
from typing import get_args

import torch
from torch import Tensor, nn

from octviewer.core.arrays import Floats
from octviewer.core.errors import ModelError
from octviewer.core.glaucoma import Diagnosis, Evidence, GlaucomaResult, Method
from octviewer.core.scan import Scan
from octviewer.models.glaucoma.aligned import blurred
from octviewer.models.glaucoma.cubes import places
from octviewer.models.glaucoma.fitting import FLIPS
from octviewer.models.glaucoma.network import CubeNet
from octviewer.models.glaucoma.prediction import load_model


def saliency(
    scan: Scan, model: str | os.PathLike[str] | None = None, device: str | None = None, method: Method = "layer-cam"
) -> Floats:
    """Float32 from 0 to 1, shaped like the voxels: the evidence for the predicted class."""
    return assess(scan, model, device, method)[1].filling(scan.voxels.shape)


def assess(
    scan: Scan,
    model: str | os.PathLike[str] | None = None,
    device: str | None = None,
    method: Method = "layer-cam",
    prevalence: float | None = None,
) -> tuple[GlaucomaResult, Evidence]:
    """The result, and the evidence for its predicted class."""
    if method not in get_args(Method):
        raise ModelError(f"There is no saliency method {method!r}. Choose from: {', '.join(get_args(Method))}.")
    loaded = load_model(model, device)
    cubes = loaded.cubes(scan)
    result = loaded.result(cubes, prevalence)
    values = evidence_in(loaded.ensemble.members, cubes[:2], result.predicted, method)
    return result, Evidence(
        result.predicted, values.transpose(0, 1).cpu().numpy(), places(scan, loaded.card.recipe.grid)
    )


def evidence_in(members: list[CubeNet], cubes: Tensor, of: Diagnosis, method: Method) -> Tensor:
    """(depth, B-scan, A-scan), peaking at 1: the mean over the networks, the samplings and the flips."""
    sign, total = 1 if of == "glaucoma" else -1, torch.zeros_like(cubes[0])
    for axes in FLIPS:
        flipped = cubes.flip(axes)
        prepared = members[0].prepare(flipped)
        maps = members[0].placed(
            torch.stack([_cam(member, prepared, sign, method) for member in members]).mean(0), flipped
        )
        if method == "guided-grad-cam":
            maps = maps * torch.stack([_guided(member, flipped, sign) for member in members]).mean(0).abs()
        total += maps.flip(axes).sum(0)
    total = blurred(total, 1, 1)
    return total / total.max().clamp(min=1e-30)


@torch.enable_grad()
def _cam(network: CubeNet, prepared: Tensor, sign: int, method: Method) -> Tensor:
    """Grad-CAM weights each channel by its mean gradient; Layer-CAM weights each voxel by its own positive gradient."""
    features = network.features(prepared).requires_grad_()
    (gradient,) = torch.autograd.grad(sign * network.classify(features).sum(), features)
    weights = gradient.relu() if method == "layer-cam" else gradient.mean((2, 3, 4), keepdim=True)
    return (weights * features.detach()).sum(1).relu()


@torch.enable_grad()
def _guided(network: CubeNet, cubes: Tensor, sign: int) -> Tensor:
    cubes = cubes.clone().requires_grad_()
    with _passing_only_positive_gradients(network):
        return torch.autograd.grad(sign * network(network.prepare(cubes)).sum(), cubes)[0]


@contextlib.contextmanager
def _passing_only_positive_gradients(network: nn.Module) -> Iterator[None]:
    def clamp(module: nn.Module, inputs: object, output: Tensor) -> None:
        output.register_hook(torch.relu)  # type: ignore[no-untyped-call]

    with contextlib.ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, nn.ReLU):
                hooks.enter_context(module.register_forward_hook(clamp))
        yield
