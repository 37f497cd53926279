"""Tells a folder's text logs from its other files, by their first few kilobytes."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tbdesk.formats import registry
from tbdesk.formats.interface import SNIFF_SIZE, Advice, Format
from tbdesk.formats.lines.reader import head_of
from tbdesk.formats.lines.source import read_head
from tbdesk.formats.traces.format import TRACES, is_trace
from tbdesk.storage import local
from tbdesk.storage.compression import plain_name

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


class Verdict(NamedTuple):
    status: local.Status
    format: Format | None

    @property
    def may_change(self) -> bool:
        """It is new and short, so it may be a log that has hardly begun."""
        is_young = time.time() - self.status.modified_ns / 1e9 < _YOUNG_SECONDS
        return self.format is None and self.status.size < _FOLDER_HEAD and is_young


def text_format(path: str, is_alone: bool, advice: Advice) -> Format | None:
    """Raises OSError."""
    count = SNIFF_SIZE if is_alone else _FOLDER_HEAD
    data = read_head(path, count)
    if data.count(b"\0", 0, 1024) > 8 or not data.strip():
        return None
    if is_trace(data.decode("latin-1")):  # It may be all one line.
        return TRACES
    if not is_alone and plain_name(path).lower().endswith(".json"):
        return None
    return registry.by_text(head_of(path, data, count, is_alone, advice))


def sniff_folder(
    folder: str, names: Sequence[str], earlier: Mapping[str, Verdict], advice: Advice, stopped: Callable[[], bool]
) -> tuple[dict[str, Verdict], int]:
    """Also how many were not looked into, because so many like them were no logs: a data set, most likely."""
    verdicts, passed_over = {}, 0
    misses: Counter[str] = Counter()
    for name in names:
        stem, dot, suffix = plain_name(name).lower().rpartition(".")
        if (dot and suffix in _NEVER_LOGS) or name.startswith(".") or "tfevents" in name or stopped():
            continue
        shape, kind = re.sub("[0-9]+", "0", name), "." + suffix * bool(stem)
        if misses[shape] >= _MOST_ALIKE or misses[kind] >= _MOST_OF_A_TYPE:
            passed_over += 1
            continue
        path, before = os.path.join(folder, name), earlier.get(name)
        try:
            if not (status := local.status(path)).is_file:
                continue
            # A log stays one while it is being written anew.
            is_known = before and (before.status == status or before.format)
            verdicts[name] = Verdict(status, before.format if before and is_known else text_format(path, False, advice))
        except OSError:
            continue  # Nothing says that it is a log.
        if not verdicts[name].format:
            misses.update((shape, kind))
    return verdicts, passed_over
