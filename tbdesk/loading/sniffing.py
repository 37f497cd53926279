"""Tells a folder's text logs from its other files, by their first few kilobytes."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tbdesk.formats.interface import SNIFF_SIZE, Reader
from tbdesk.formats.lines.reader import head_of
from tbdesk.formats.lines.source import read_head
from tbdesk.loading.readers import Readers
from tbdesk.loading.workers import in_parallel
from tbdesk.storage import volumes
from tbdesk.storage.compression import plain_name
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Status
from tbdesk.storage.locations import is_remote

_FOLDER_HEAD = 16 << 10
_NEVER_LOGS = frozenset(
    """
    pt pth ckpt safetensors bin pkl pickle npy npz h5 hdf5 onnx pb pbtxt index meta msgpack gguf arrow parquet
    tfrecord tfrecords mindir db sqlite wandb lock tmp part swp zip tar tgz 7z whl so o a dll exe pyc
    png jpg jpeg gif bmp tif tiff webp svg ico pdf wav mp3 flac ogg mp4 avi mov mkv webm
    py pyi ipynb sh c h cc cpp cu js ts css html md rst tex jsonl yaml yml toml xml ini cfg xlsx docx pptx
    """.split()  # noqa: SIM905
)
_MOST_ALIKE, _MOST_OF_A_TYPE = 100, 1000
_YOUNG_SECONDS = 3600
_AT_ONCE = 16


class SniffResult(NamedTuple):
    status: Status
    reader: Reader | None

    @property
    def may_change(self) -> bool:
        """It is new and short, so it may be a log that has hardly begun."""
        is_young = time.time() - self.status.modified_ns / 1e9 < _YOUNG_SECONDS
        return self.reader is None and self.status.size < _FOLDER_HEAD and is_young


def reader_for_text(path: str, is_alone: bool, readers: Readers) -> Reader | None:
    """Raises OSError."""
    count = SNIFF_SIZE if is_alone else _FOLDER_HEAD
    data = read_head(path, count)
    if data.count(b"\0", 0, 1024) > 8 or not data.strip():
        return None
    if reader := readers.for_json(data):
        return reader
    if not is_alone and plain_name(path).lower().endswith(".json"):
        return None
    return readers.for_text(head_of(path, data, count, is_alone, readers.get_answers))


def sniff_folder(
    folder: str,
    names: Sequence[str],
    earlier: Mapping[str, SniffResult],
    readers: Readers,
    stopped: Callable[[], bool],
) -> tuple[dict[str, SniffResult], int]:
    """Also how many were not looked into, because so many like them were no logs: a data set, most likely."""
    verdicts, passed_over = dict[str, SniffResult](), 0
    misses: Counter[str] = Counter()
    is_far = is_remote(folder)

    def judge(name: str) -> SniffResult | None:
        path, before = os.path.join(folder, name), earlier.get(name)
        try:
            if not (status := volumes.status(path)).is_file:
                return None
            # A log stays one while it is being written anew. Far away, a long file that grows is worth no second look.
            has_only_grown = is_far and before and _FOLDER_HEAD <= before.status.size < status.size
            is_known = before and (before.status == status or before.reader or has_only_grown)
            return SniffResult(status, before.reader if before and is_known else reader_for_text(path, False, readers))
        except Unreachable:
            raise
        except OSError:
            return None  # Nothing says that it is a log.

    candidates, width = [name for name in names if _may_be_a_log(name)], _AT_ONCE if is_far else 1
    for start in range(0, len(candidates), width):
        if stopped():
            break
        wave = [name for name in candidates[start : start + width] if not _is_hopeless(name, misses)]
        passed_over += len(candidates[start : start + width]) - len(wave)
        for name, verdict in zip(wave, in_parallel(judge, wave) if is_far else map(judge, wave), strict=True):
            if isinstance(verdict, OSError):
                raise verdict
            if verdict:
                verdicts[name] = verdict
                misses.update(() if verdict.reader else _likenesses(name))
    return verdicts, passed_over


def _may_be_a_log(name: str) -> bool:
    _, dot, suffix = plain_name(name).lower().rpartition(".")
    return not ((dot and suffix in _NEVER_LOGS) or name.startswith(".") or "tfevents" in name)


def _likenesses(name: str) -> tuple[str, str]:
    """Its shape and its type."""
    stem, _, suffix = plain_name(name).lower().rpartition(".")
    return re.sub("[0-9]+", "0", name), "." + suffix * bool(stem)


def _is_hopeless(name: str, misses: Counter[str]) -> bool:
    shape, kind = _likenesses(name)
    return misses[shape] >= _MOST_ALIKE or misses[kind] >= _MOST_OF_A_TYPE
