"""A column that holds few distinct texts."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class CategoryColumn(NamedTuple):
    """Each row's code is an index into `names`. The first name is empty, and means unknown."""

    codes: NDArray[np.int32]
    names: tuple[str, ...]

    def at(self, row: int) -> str:
        return self.names[int(self.codes[row])]
