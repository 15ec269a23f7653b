"""What training, prediction and saliency need of a glaucoma network."""

from torch import Tensor, nn
from torch.nn import functional


class CubeNet(nn.Module):
    """Cubes pass through `prepare`, `features` and `classify` to become (N,) logits of glaucoma."""

    extras = 0
    """How many of `prepare`'s last channels are not brightness."""

    def prepare(self, cubes: Tensor) -> Tensor:
        """(N, channel, B-scan, A-scan). It has no weights, so training does it once for each cube."""
        return cubes

    def features(self, prepared: Tensor) -> Tensor:
        """(N, channel, depth, B-scan, A-scan): the layer that saliency is read from."""
        raise NotImplementedError

    def classify(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, prepared: Tensor) -> Tensor:
        return self.classify(self.features(prepared))

    def placed(self, maps: Tensor, cubes: Tensor) -> Tensor:
        """(N, depth, B-scan, A-scan) maps over `features`, moved to where they lie in the cubes.

        A network whose features have no depth leaves that axis 1 long.
        """
        return functional.interpolate(maps[:, None], cubes.shape[1:], mode="trilinear")[:, 0]
