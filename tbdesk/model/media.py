"""What an event file holds besides scalars. It stays in the file until it is asked for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class MediaError(Exception):
    """It says why, in a few words."""


class MediaPoint(NamedTuple):
    """Where one logged value lies."""

    path: str
    offset: int
    tag: str
    nth: int
    """Among the record's values of that tag."""
    step: int
    wall_time: float
    is_mindspore: bool

    @property
    def place(self) -> str:
        return f"the record at byte {self.offset:,}"


class Histogram(NamedTuple):
    lefts: NDArray[np.float64]
    rights: NDArray[np.float64]
    counts: NDArray[np.float64]
    non_finite: int = 0
    """Values that the writer counted, and put in no bucket."""


class Clip(NamedTuple):
    """An image or a sound, as it was encoded."""

    data: bytes
    label: str = ""


class Sound(NamedTuple):
    rate: int
    samples: NDArray[np.float32]
    """From -1 to 1, with a column for each channel."""


class Tensor(NamedTuple):
    dtype: str
    array: NDArray[Any]
    """Strings are `str` objects."""
