"""The boundary networks that a card can name."""

from collections.abc import Callable, Sequence

from octviewer.models.boundary_net import BoundaryNet
from octviewer.models.card import BoundaryCard
from octviewer.models.layer_net import LayerNet
from octviewer.models.published import Fcbr, Sasr

_NETWORKS: dict[str, Callable[[int, Sequence[int]], LayerNet]] = {"retina": BoundaryNet, "fcbr": Fcbr, "sasr": Sasr}


def build_network(card: BoundaryCard) -> LayerNet:
    return _NETWORKS[card.network](len(card.boundaries), card.channels)
