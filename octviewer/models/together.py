"""Training in several processes, when torchrun has started them."""

import contextlib
import os
from collections.abc import Iterator

import torch
from torch import distributed, nn


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def first_of_the_processes() -> bool:
    return rank() == 0


def own_device(device: torch.device) -> torch.device:
    """Under torchrun, each process takes the GPU of its local rank."""
    return (
        torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        if device.type == "cuda" and "LOCAL_RANK" in os.environ
        else device
    )


@contextlib.contextmanager
def in_step(network: nn.Module, device: torch.device) -> Iterator[nn.Module]:
    """The network, with its gradients averaged over the processes if there are several."""
    if "RANK" not in os.environ:
        yield network
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield nn.parallel.DistributedDataParallel(network)
    finally:
        distributed.destroy_process_group()
