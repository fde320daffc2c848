"""Tables of numbers as text."""

import numpy as np
from numpy.typing import ArrayLike


def printed(template: str, *columns: ArrayLike) -> str:
    """The template once for each row, with its % fields filled from the columns. A table counts as many columns."""
    table = np.column_stack(columns)
    return template * len(table) % tuple(table.ravel().tolist())
