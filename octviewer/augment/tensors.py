"""Lets one piece of code serve NumPy's arrays and torch's tensors, without importing torch."""

from typing import Any, TypeVar

import numpy as np
from array_api_compat import is_array_api_obj, to_device
from numpy.typing import NDArray

Array = TypeVar("Array", bound=Any)


def on_the_cpu(values: Any) -> NDArray[np.float64]:
    return np.asarray(to_device(values, "cpu") if is_array_api_obj(values) else values, float)
