"""Logged values other than scalars. They are read from the event file only when they are needed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class MediaError(Exception):
    """A value cannot be read or shown. The message gives the cause in a few words."""


class MediaPoint(NamedTuple):
    """Where one logged value is in its file."""

    path: str
    offset: int
    tag: str
    index_in_record: int
    """The index among the record's values that have this tag."""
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
    """The number of values that the writer counted but did not put in any bucket."""


class Clip(NamedTuple):
    """An image or a sound, still encoded."""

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
