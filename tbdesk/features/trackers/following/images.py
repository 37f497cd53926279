"""Images that are known only from the names of their files."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tbdesk.features.trackers.media import ImageFile, ListedMedia
from tbdesk.formats.growing import GrowingSegment
from tbdesk.model.problem import Note
from tbdesk.model.run import Kind, PointBlock, Segment

MAX_IMAGE_TAGS = 1000


class FoundImage(NamedTuple):
    tag: str
    step: int
    wall_time: float
    file: ImageFile


class RunImages:
    """The images of one run. A new image may belong before the others, so their series are made anew."""

    def __init__(self, path: str, media: ListedMedia) -> None:
        """`media` is that of the segment to which the images are added."""
        self.notes: list[Note] = []
        self._path = path
        self._media = media
        self._offsets: dict[ImageFile, int] = {}
        self._series: Mapping[tuple[str, Kind], PointBlock] = {}

    def replace(self, images: Iterable[FoundImage]) -> None:
        by_tag: defaultdict[str, list[FoundImage]] = defaultdict(list)
        for image in images:
            by_tag[image.tag].append(image)
        self.notes = []
        if len(by_tag) > MAX_IMAGE_TAGS:
            self.notes = [Note(self._path, f"of its {len(by_tag):,} tags of images, {MAX_IMAGE_TAGS:,} are shown")]
        segment = GrowingSegment(self._path)
        # The tags with the most images go first, so that a folder of single images cannot push them out.
        for tag in sorted(by_tag, key=lambda tag: (-len(by_tag[tag]), tag))[:MAX_IMAGE_TAGS]:
            _, steps, times, files = zip(*sorted(by_tag[tag]), strict=True)
            segment.append_media(tag, Kind.IMAGE, steps, times, self._rising_offsets(files))
        self._series = segment.segment().series

    def _rising_offsets(self, files: Iterable[ImageFile]) -> list[int]:
        """An image keeps its offset where it can, so that it is not loaded again."""
        offsets: list[int] = []
        for file in files:
            if file not in self._offsets or (offsets and self._offsets[file] <= offsets[-1]):
                self._offsets[file] = self._media.add(file)
            offsets.append(self._offsets[file])
        return offsets

    def added_to(self, segment: Segment) -> Segment:
        return segment._replace(series={**segment.series, **self._series}) if self._series else segment
