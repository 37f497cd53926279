"""Reads a W&B run's histograms and images from its log when they are shown."""

import os
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import DecodeError

from tbdesk.features.trackers.media import ImageFile, histogram_of, read_image
from tbdesk.features.trackers.wandb.console import ConsoleStream
from tbdesk.features.trackers.wandb.framing import BLOCK_SIZE, IntactRecord, record_at
from tbdesk.features.trackers.wandb.items import contents_of, decoded_field
from tbdesk.features.trackers.wandb.schema import parse
from tbdesk.model.media import Clip, Histogram, MediaError, MediaPoint
from tbdesk.model.problem import reason
from tbdesk.model.run import Kind
from tbdesk.model.text import decoded, encodable_text
from tbdesk.storage import locations, volumes
from tbdesk.storage.window import FileWindow

KINDS = {"histogram": Kind.HISTOGRAM, "image-file": Kind.IMAGE, "images/separated": Kind.IMAGE}
"""The values of `_type` that are shown."""
_MAX_IMAGES = 1000
_MAX_CAPTION_LENGTH = 1000


@dataclass(eq=False)
class WandbMedia:
    """A MediaSource. The offset of a text is the number of its page, and any other is the start of a record."""

    path: str
    console: dict[str, ConsoleStream] = field(default_factory=dict)
    """By tag."""

    def histogram(self, point: MediaPoint) -> Histogram:
        fields = self._fields(point)
        return histogram_of(decoded_field(fields, b"bins"), decoded_field(fields, b"values"))

    def images(self, point: MediaPoint) -> list[Clip]:
        fields = self._fields(point)
        paths = decoded_field(fields, b"filenames") or [decoded_field(fields, b"path")]
        captions = decoded_field(fields, b"captions") or [decoded_field(fields, b"caption")]
        if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
            raise MediaError("it names no image file")
        if len(paths) > _MAX_IMAGES:
            raise MediaError(f"it has over {_MAX_IMAGES:,} images")
        if not isinstance(captions, list) or len(captions) != len(paths):
            captions = [None] * len(paths)
        folder = locations.parent(self.path)
        return [
            read_image(ImageFile(folder, os.path.join("files", path), _caption_text(caption)))
            for path, caption in zip(paths, captions, strict=True)
        ]

    def text(self, point: MediaPoint) -> str:
        text = self.console[point.tag].text(point.offset)
        if text is None:
            raise MediaError("only the latest console output is kept")
        return text

    def _fields(self, point: MediaPoint) -> dict[bytes, Any]:
        try:
            with volumes.open_file(self.path) as file:
                record = record_at(FileWindow(file, 2**62, BLOCK_SIZE), point.offset)
            items = parse("Record", record.payload).row.items if isinstance(record, IntactRecord) else ()
        except DecodeError:
            items = ()
        except OSError as error:
            raise MediaError(reason(error)) from None
        for name, fields in contents_of(items).media.items():
            if decoded(name) == point.tag:
                return fields
        raise MediaError("the file has changed since it was read")


def _caption_text(caption: Any) -> str:
    return "" if caption is None else encodable_text(str(caption)[:_MAX_CAPTION_LENGTH])
