from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]  # as vectors are stored

Array: TypeAlias = Any
"""A NumPy array or a torch tensor. A function that takes either also takes its library, as `xp`."""
