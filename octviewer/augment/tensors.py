"""Lets one piece of code serve NumPy's arrays and torch's tensors, without importing torch."""

from typing import Any, TypeVar

import numpy as np
from array_api_compat import is_array_api_obj, is_numpy_array, to_device
from numpy.typing import NDArray

from octviewer.core.arrays import Indices, Mask

Array = TypeVar("Array", bound=Any)

_BLOCK = 16


def on_the_cpu(values: Any) -> NDArray[np.float64]:
    return np.asarray(to_device(values, "cpu") if is_array_api_obj(values) else values, float)


def copy_where(target: Any, source: Any, mask: Mask) -> None:
    if is_numpy_array(target):
        np.copyto(target, source, where=mask)
    else:
        target.copy_(source.where(target.new_tensor(mask, dtype=bool), target))


def columns_from(image: Any, tops: Indices, height: int) -> Any:
    """(..., height, A-scan): each column of a contiguous image from its row `tops` down, none passing its end.

    An index for every pixel would cost more to make than to use, so the first rows' places serve all the way down.
    """
    *batch, depth, width = image.shape
    places = tops[..., None, :] * width + np.arange(width)
    if not is_numpy_array(image):
        from_each_row = image.flatten(-2).unfold(-1, (depth - height + 1) * width, width)
        return from_each_row.gather(-1, image.new_tensor(places, dtype=int).expand(*batch, height, width))
    places = np.broadcast_to(places + width * np.arange(_BLOCK)[:, None], (*batch, _BLOCK, width))
    columns = np.empty((*batch, height, width), image.dtype)
    for index in np.ndindex(*batch):
        flat, block, out = image[index].ravel(), places[index].copy(), columns[index]
        for top in range(0, height, _BLOCK):  # nothing wraps, but only in that mode is `out` written directly
            flat[top * width :].take(block[: height - top], out=out[top : top + _BLOCK], mode="wrap")
    return columns
