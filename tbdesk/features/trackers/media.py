"""Media values as trackers log them. Any thread may call these functions, and all may raise MediaError."""

import os
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tbdesk.model.media import Clip, Histogram, MediaError, MediaPoint
from tbdesk.model.problem import reason
from tbdesk.storage import volumes
from tbdesk.storage.locations import is_within

MAX_IMAGE_SIZE = 512 << 20
_OUTSIDE = "its path leads outside the folder of the log"
T = TypeVar("T")


class ImageFile(NamedTuple):
    folder: str
    """A folder that the search found. It must not come from a log."""
    path: str
    """The path below that folder, which may come from a log."""
    caption: str = ""


def read_image(image: ImageFile) -> Clip:
    """Reads nothing outside the image's folder, whether through `..`, an absolute path or a link."""
    words = image.path.replace("\\", "/").split("/")
    if not words[0] or ".." in words or "\0" in image.path or any(os.path.splitdrive(word)[0] for word in words):
        raise MediaError(_OUTSIDE)
    try:
        path = folder = _resolved(image.folder)
        # A remote volume resolves only the last word of a path.
        for word in filter(None, words):
            path = _resolved(os.path.join(path, word))
            if not is_within(path, folder):
                raise MediaError(_OUTSIDE)
        status = volumes.status(path)
        if not status.is_file:
            raise MediaError(f"{image.path} is not a file")
        if status.size > MAX_IMAGE_SIZE:
            raise MediaError(f"it is larger than {MAX_IMAGE_SIZE >> 20} MiB")
        with volumes.open_file(path) as file:
            return Clip(file.readall(), image.caption)
    except (OSError, ValueError) as error:
        raise MediaError(f"{image.path}: {reason(error)}") from None


def _resolved(path: str) -> str:
    try:
        return volumes.real_path(path)
    except FileNotFoundError:  # A bucket has folders only below an opened one.
        return path


def histogram_of(edges: Any, counts: Any) -> Histogram:
    """Takes two lists from JSON. There is one edge more than there are counts."""
    try:
        edge_array, count_array = np.array(edges, np.float64), np.array(counts, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise MediaError("its buckets are not numbers") from None
    if count_array.ndim != 1 or edge_array.shape != (len(count_array) + 1,):
        raise MediaError(f"it has {count_array.size:,} counts for {edge_array.size:,} edges")
    return Histogram(edge_array[:-1], edge_array[1:], count_array)


class LoggedHistogram(NamedTuple):
    edges: Any
    counts: Any


class ListedMedia:
    """A MediaSource that keeps its values in memory. Only the reader's thread may add to it."""

    def __init__(self) -> None:
        self._values: list[ImageFile | LoggedHistogram | str] = []

    def add(self, value: ImageFile | LoggedHistogram | str) -> int:
        """Returns the offset to store with the point. Points at the same step are shown together."""
        self._values.append(value)
        return len(self._values) - 1

    def histogram(self, point: MediaPoint) -> Histogram:
        return histogram_of(*self._value(point, LoggedHistogram))

    def images(self, point: MediaPoint) -> list[Clip]:
        return [read_image(self._value(point, ImageFile))]

    def text(self, point: MediaPoint) -> str:
        return self._value(point, str)

    def _value(self, point: MediaPoint, expected: type[T]) -> T:
        value = self._values[point.offset]
        assert isinstance(value, expected)
        return value
