"""A model is a folder with a card, `card.toml`, and `weights.safetensors`."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import Literal, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from octviewer.core.errors import ModelError
from octviewer.core.folders import resource
from octviewer.core.registry import Registry
from octviewer.io.atomic import write_atomically

MODELS: Registry[Path] = Registry("model")
for _shipped in ("retina-layers", "glaucoma-cirrus"):
    MODELS.add(_shipped, resource("models", _shipped))


class Card(BaseModel):
    """What a model's users should know of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1] = 1
    name: str
    summary: str
    data: str
    credit: list[str]
    terms: str
    retrain: str
    accuracy: list[str] = []
    limits: list[str] = []


class BoundaryCard(Card):
    """With what it takes to build and run a boundary network."""

    task: Literal["boundaries"]
    network: Literal["retina", "fcbr", "sasr"] = "retina"
    boundaries: list[str]
    channels: list[int]
    axial_um: float
    lateral_um: tuple[float, float]


C = TypeVar("C", bound=Card)


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The folder of a registered name, or the folder that was given."""
    is_folder = model not in MODELS.all() and Path(model).is_dir()
    return Path(model) if is_folder else MODELS[str(model)]


def load_card(folder: Path, kind: type[C]) -> C:
    try:
        return kind.model_validate(tomllib.loads((folder / "card.toml").read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot use the card of the model in {folder}: {error}") from error


class _Task(Card, extra="ignore"):
    task: Literal["boundaries", "glaucoma"]


def task_of(folder: Path) -> str:
    return load_card(folder, _Task).task


def load_weights(folder: Path, network: nn.Module) -> str:
    """Fill the network, and return a short digest that tells these weights from any others."""
    try:
        data = (folder / "weights.safetensors").read_bytes()
        network.load_state_dict(load(data))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"Cannot use the weights of the model in {folder}: {error}") from error
    return hashlib.sha256(data).hexdigest()[:8]


def weights_stamp(folder: Path) -> int:
    """A number that changes when the model's files do."""
    return sum(path.stat().st_mtime_ns for path in folder.iterdir())


def save_model(folder: Path, card: Card, network: nn.Module) -> None:
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    write_atomically(folder / "weights.safetensors", save(weights))
    write_atomically(folder / "card.toml", tomli_w.dumps(card.model_dump(), multiline_strings=True).encode())
