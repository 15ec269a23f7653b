"""A lab trains the example U-Net with code of its own, and saves it as docs/plugins.md says."""

import re
import runpy
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from safetensors.torch import save_file

from octviewer import Boundaries
from octviewer.core.intensity import normalised

ROOT = Path(__file__).parents[1]


def train(folder, scan):
    with mock.patch("octviewer.models.networks.NETWORKS"):
        torch.manual_seed(0)
        network = runpy.run_path(str(ROOT / "plugins/models/unet.py"))["Unet"](3, [8, 8, 16, 16, 16])
    labels, descent = (
        Boundaries(["ILM", "BM"], scan.boundaries.aligned(["ILM", "BM"])),
        torch.optim.Adam(network.parameters(), 0.02),
    )
    for bscan, left in np.random.default_rng(0).integers((7, 320), size=(120, 2)):
        image, mask = (
            torch.tensor(x[None, :, left : left + 32])
            for x in (normalised(scan.voxels[bscan]), labels.mask(bscan, 496))
        )
        descent.zero_grad()
        torch.nn.functional.cross_entropy(network(image[None]), mask.long()).backward()
        descent.step()
    folder.mkdir()
    save_file(network.state_dict(), folder / "weights.safetensors")
    (folder / "card.toml").write_text(
        re.search(r"```toml\n(name.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.S)[1], "utf-8"
    )
