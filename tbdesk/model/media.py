"""Logged values other than scalars. They are read from their file only when they are needed."""

from typing import Any, NamedTuple, Protocol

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
    source: "MediaSource | None" = None
    """It is None for an event file."""

    @property
    def place(self) -> str:
        return f"the value at step {self.step:,}" if self.source else f"the record at byte {self.offset:,}"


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


class MediaSource(Protocol):
    """Reads the values of a log that is not an event file. Any thread may call it, and it may raise MediaError.

    A point's `offset` is whatever number the reader stored with the point.
    """

    def histogram(self, point: MediaPoint) -> Histogram: ...

    def images(self, point: MediaPoint) -> list[Clip]: ...

    def text(self, point: MediaPoint) -> str:
        """It is shown as it is, and not as Markdown."""
