"""A lab's own copy of the example U-Net, saved as docs/plugins.md says."""

import re
import runpy
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import save_file

from octviewer.core.intensity import normalised

ROOT = Path(__file__).parents[1]


def saved(folder, image):
    """Returns the first boundary that the network itself gives on the image: how many pixels it puts above it."""
    with mock.patch("octviewer.models.networks.NETWORKS"):
        torch.manual_seed(0)
        network = runpy.run_path(str(ROOT / "plugins/models/unet.py"))["Unet"](3, [8, 8, 16, 16, 16]).eval()
    folder.mkdir()
    card = re.search(r"```toml\n(name.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.S)[1]
    (folder / "card.toml").write_text(card, "utf-8")
    with torch.no_grad():
        network.last.weight *= 10
        save_file(network.state_dict(), folder / "weights.safetensors")
        padded = torch.nn.functional.pad(torch.tensor(normalised(image)), (0, 0, 0, -len(image) % 32))
        return network(padded[None, None]).softmax(1)[0, 0].sum(0).numpy() - 0.5
