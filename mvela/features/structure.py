"""A sample as its space has it, before conditions are relaxed and categories encoded."""

from typing import NamedTuple

import numpy as np


class Structure(NamedTuple):
    """One column for each parameter that can vary, and one row for each successful trial."""

    positions: np.ndarray  # from 0 to 1, or a category's index; NaN where inactive
    levels: np.ndarray  # a categorical's number of choices, and 0 for any other parameter
    depths: np.ndarray  # the number of conditions between a parameter and the root
    failures: int = 0
