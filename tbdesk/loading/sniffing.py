"""Tells a folder's text logs from its other files, by their first few kilobytes."""

import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tbdesk.formats.interface import SNIFF_SIZE, Reader
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.reader import head_of
from tbdesk.formats.lines.source import read_head
from tbdesk.formats.metrics.format import RAY_RESULTS, MetricsReader
from tbdesk.loading.readers import Readers
from tbdesk.loading.threads import in_parallel
from tbdesk.model.problem import Note, Problem
from tbdesk.model.text import listed, natural_key
from tbdesk.storage import volumes
from tbdesk.storage.compression import plain_name
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.listing import Status
from tbdesk.storage.locations import child, is_remote

_HEAD_SIZE_IN_FOLDERS = 16 << 10
_NEVER_LOGS = frozenset(
    """
    pt pth ckpt safetensors bin pkl pickle npy npz h5 hdf5 onnx pb pbtxt index meta msgpack gguf arrow parquet
    tfrecord tfrecords mindir db sqlite wandb lock tmp part swp zip tar tgz 7z whl so o a dll exe pyc
    png jpg jpeg gif bmp tif tiff webp svg ico pdf wav mp3 flac ogg mp4 avi mov mkv webm
    py pyi ipynb sh c h cc cpp cu js ts css html md rst tex yaml yml toml xml ini cfg xlsx docx pptx
    """.split()  # noqa: SIM905
)
_READ_ONLY_BY_PLUGINS = frozenset(("bin", "pkl", "pickle", "h5", "hdf5", "msgpack", "db", "sqlite", "xml", "xlsx"))
_KNOWN_COMPANION = re.compile(r"^checkpoint$|\.(bytes|tbdesk|data-[0-9]+-of-[0-9]+)$|-(shm|wal|journal)$")
"""TensorFlow's checkpoints, the vectors of embeddings, workspaces, and SQLite's side files."""
_LOG_SUFFIXES = (".csv", ".tsv", ".jsonl", ".log", ".out", ".err")
_STREAMS = ("out", "err")
_EMBEDDING_FILES = ("tensors.tsv", "metadata.tsv")
_MAX_NAMED_IN_A_NOTE = 3
_MAX_MISSES_PER_PATTERN = 100
_MAX_MISSES_PER_SUFFIX = 1000
_MAX_PREAMBLE = 16 << 20  # A training may print this much before its first step.
_RECENT_SECONDS = 3600
_REMOTE_BATCH_SIZE = 16


class SniffResult(NamedTuple):
    status: Status
    reader: Reader | None
    hint: Any = None
    failures: Mapping[str, Problem] = {}
    """The plugins that failed to check the file, by name."""

    @property
    def may_change(self) -> bool:
        """The file is new, so it may be a log that has not come to its first step."""
        is_recent = time.time() - self.status.modified_ns / 1e9 < _RECENT_SECONDS
        return self.reader is None and self.status.size < _MAX_PREAMBLE and is_recent


def reader_for_text(path: str, readers: Readers, *, is_alone: bool) -> Reader | None:
    """Raises OSError."""
    count = SNIFF_SIZE if is_alone else _HEAD_SIZE_IN_FOLDERS
    data = read_head(path, count)
    if data.count(b"\0", 0, 1024) > 8 or not data.strip():
        return None
    if reader := readers.for_json(data):
        return reader
    head = head_of(path, data, count, is_alone, readers.get_answers)
    for tables in readers.all:
        if isinstance(tables, MetricsReader) and _claims_other_table(tables, head, data, count):
            # The earlier readers keep only what they are sure of. Of a lone file, they would claim any table.
            earlier = [
                other for other in readers.all if other is not tables and other.text_rank < tables.later_text_rank
            ]
            if tables.claims_text(head):
                return tables
            return Readers(earlier, readers.get_answers).for_text(head._replace(is_alone=False)) or tables
    return readers.for_text(head)


def _claims_other_table(reader: MetricsReader, head: Head, data: bytes, count: int) -> bool:
    """Raises OSError."""
    try:
        return reader.claims_other_table(head, data, count)
    except OSError:
        raise
    except Exception:
        return True  # The reader hits the error again and reports it, so that only this file fails.


def sniff_folder(
    folder: str,
    names: Sequence[str],
    earlier: Mapping[str, SniffResult],
    readers: Readers,
    stopped: Callable[[], bool],
) -> tuple[dict[str, SniffResult], dict[str, OSError], int]:
    """Offers the files that may be text logs to the readers. Returns the same as `sniff_files`."""

    def recognise(path: str, status: Status, before: SniffResult | None) -> SniffResult:
        # A log keeps its reader while it is rewritten.
        reader = before.reader if before and before.reader else reader_for_text(path, readers, is_alone=False)
        return SniffResult(status, reader, reader.hint_for(path) if reader else None)

    return sniff_files(folder, [name for name in names if _may_be_a_log(name)], earlier, recognise, stopped)


def sniff_files(
    folder: str,
    names: Sequence[str],
    earlier: Mapping[str, SniffResult],
    recognise: Callable[[str, Status, SniffResult | None], SniffResult],
    stopped: Callable[[], bool],
) -> tuple[dict[str, SniffResult], dict[str, OSError], int]:
    """Returns the result for each file that was checked, the unreadable files, and how many were skipped.

    `recognise` gets the path, the status and the earlier result of each file that is new or has changed.
    A file is skipped once many similar files have not been logs, as they are most likely a data set.
    """
    if not names:
        return {}, {}, 0
    results: dict[str, SniffResult] = {}
    unreadable: dict[str, OSError] = {}
    skipped = 0
    misses: Counter[str] = Counter()
    is_remote_folder = is_remote(folder)

    def sniff(name: str) -> SniffResult | OSError | None:
        path = child(folder, name)
        try:
            status = volumes.status(path)
            if not status.is_file:
                return None
            if before := earlier.get(name):
                # A long remote file is checked again once it doubles.
                old_size = before.status.size
                if (
                    is_remote_folder
                    and not before.reader
                    and _HEAD_SIZE_IN_FOLDERS <= old_size < status.size < 2 * old_size
                ):
                    return before
                if before.status == status:
                    return before
            return recognise(path, status, before)
        except FileNotFoundError:
            return None
        except OSError as error:
            return error

    batch_size = _REMOTE_BATCH_SIZE if is_remote_folder else 1
    for start in range(0, len(names), batch_size):
        if stopped():
            break
        batch = [name for name in names[start : start + batch_size] if not _has_too_many_misses(name, misses)]
        skipped += len(names[start : start + batch_size]) - len(batch)
        for name, result in zip(
            batch, in_parallel(sniff, batch) if is_remote_folder else map(sniff, batch), strict=True
        ):
            if isinstance(result, Unreachable):
                raise result
            if isinstance(result, OSError):
                unreadable[name] = result
                misses.update(_pattern_and_suffix(name))
            elif result:
                results[name] = result
                if not result.reader:
                    misses.update(_pattern_and_suffix(name))
    return results, unreadable, skipped


def has_suffix_of_a_log(name: str) -> bool:
    return plain_name(name).lower().endswith(_LOG_SUFFIXES)


def unrecognised_logs(results: Mapping[str, SniffResult]) -> list[str]:
    """Returns the names of the files in one folder that are named like logs, and that the user may miss."""
    missed = [name for name, result in results.items() if not result.reader and result.status.size]
    if not missed:
        return []
    expected = _expected_names(results)
    return [name for name in missed if has_suffix_of_a_log(name) and plain_name(name) not in expected]


def names_for_plugins(unclaimed: Sequence[str], results: Mapping[str, SniffResult]) -> frozenset[str]:
    """Code, settings, documents and weights lie beside most logs. They must not cause the plugins to be loaded."""
    if not unclaimed:
        return frozenset()
    expected = _expected_names(results)
    return frozenset(name for name in unclaimed if _may_be_for_a_plugin(name) and plain_name(name) not in expected)


def _expected_names(results: Mapping[str, SniffResult]) -> set[str]:
    """A job's other stream and Ray's second table belong to a run that is shown."""
    read = {plain_name(name) for name, result in results.items() if result.reader}
    expected = {*_EMBEDDING_FILES, *(f"{name[:-4]}.{end}" for name in read if _is_stream(name) for end in _STREAMS)}
    if RAY_RESULTS in read:
        expected.add("progress.csv")
    return expected


def unrecognised_note(source: str, paths: Sequence[str]) -> Note:
    """`paths` are below the source."""
    named = listed(sorted(paths, key=natural_key), _MAX_NAMED_IN_A_NOTE)
    advice = "if it is a log, open it by itself" if len(paths) == 1 else "if one is a log, open it by itself"
    return Note(source, f"nothing was recognised in {named}; {advice}")


def _is_stream(name: str) -> bool:
    return name.rpartition(".")[2] in _STREAMS


def _may_be_for_a_plugin(name: str) -> bool:
    if _may_be_a_log(name):
        return not _KNOWN_COMPANION.search(name)
    return not name.startswith(".") and name.lower().rpartition(".")[2] in _READ_ONLY_BY_PLUGINS


def _may_be_a_log(name: str) -> bool:
    _, dot, suffix = plain_name(name).lower().rpartition(".")
    return not ((dot and suffix in _NEVER_LOGS) or name.startswith(".") or "tfevents" in name)


def _pattern_and_suffix(name: str) -> tuple[str, str]:
    """Returns the name with each number replaced by 0, and its suffix."""
    stem, _, suffix = plain_name(name).lower().rpartition(".")
    return re.sub("[0-9]+", "0", name), f".{suffix}" if stem else "."


def _has_too_many_misses(name: str, misses: Counter[str]) -> bool:
    pattern, suffix = _pattern_and_suffix(name)
    return misses[pattern] >= _MAX_MISSES_PER_PATTERN or misses[suffix] >= _MAX_MISSES_PER_SUFFIX
