"""Recognises profiling files, and assembles a folder of them into a profile."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from tbdesk.features.profiles.model import Device, Profile, ProfileFile
from tbdesk.features.profiles.panel_data import fitting_panel
from tbdesk.formats.interface import SNIFF_SIZE, DatasetKind, GetAnswers
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.formats.text import as_utf8
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted

_NAME = re.compile(rf"({'|'.join(role.value for role in ProfileFile)})_([0-9]{{1,9}})\.(?:txt|json)", re.IGNORECASE)


class _File(NamedTuple):
    name: str
    role: ProfileFile
    device: int
    part: Any
    """The parsed contents, or a string that says why the file has no data."""


def _identify(name: str) -> tuple[ProfileFile, int] | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    role = ProfileFile(match[1].lower())
    has_right_suffix = role.file_name(0)[-4:] == name[-4:].lower()
    return (role, int(match[2])) if has_right_suffix else None


def _role_by_content(head: bytes) -> ProfileFile | None:
    head = as_utf8(head)
    if head.lstrip().startswith(b"{"):
        if b'"cpu_processor_num"' in head:
            return ProfileFile.CPU
        return ProfileFile.PIPELINE if b'"output_queue"' in head else None
    return ProfileFile.DEVICE_QUEUE if re.match(rb"(?:(?:0 [012]|1 \d+) 1 \d+ \d+\r?\n){4}", head) else None


def _parse(path: str, pieces: Iterator[bytes], problems: list[Problem]) -> Pausable[_File]:
    # These modules import NumPy, which a folder of event files does not need.
    from tbdesk.features.profiles.formats.batches import parse_batches
    from tbdesk.features.profiles.formats.documents import read_cpu, read_pipeline
    from tbdesk.features.profiles.formats.fields import Fields
    from tbdesk.formats import array_json

    name = os.path.basename(path)
    if identity := _identify(name):
        role, device = identity
    else:
        head = next(pieces, b"")
        pieces = chain([head], pieces)
        role = _role_by_content(head[:SNIFF_SIZE]) or ProfileFile.DEVICE_QUEUE
        device = 0
    part: Any
    if role in (ProfileFile.DEVICE_QUEUE, ProfileFile.ITERATOR):
        part = yield from parse_batches(path, pieces, problems)
    else:
        try:
            document = Fields(path, problems, (yield from array_json.load(pieces)))
            part = read_cpu(document) if role is ProfileFile.CPU else read_pipeline(document)
        except array_json.BadJson as error:
            part = str(error)
    if isinstance(part, str):
        problems.append(Problem(path, f"the file {part}; its charts are not shown"))
    return _File(name, role, device, part)


def _assemble(key: str, name: str, label: str, files: Sequence[_File]) -> Profile:
    by_device: defaultdict[int, list[_File]] = defaultdict(list)
    for file in files:
        by_device[file.device].append(file)
    devices = [
        Device(
            number,
            {file.role: file.name for file in device_files},
            {file.role: file.part for file in device_files if not isinstance(file.part, str)},
            {file.role: file.part for file in device_files if isinstance(file.part, str)},
        )
        for number, device_files in sorted(by_device.items())
    ]
    return Profile(key, name, label, devices)


def _summarise(profiles: Sequence[Profile]) -> list[SummaryLine]:
    # A device is unknown until one of its files has been read.
    devices = sum(len(profile.devices) for profile in profiles)
    panel = next((fitting_panel(profile.default_device()) for profile in profiles if profile.devices), "device-queue")
    return [SummaryLine("Input pipeline", counted(devices, "device") if devices else "", panel=panel)]


class ProfileReader(SingleFileReader):
    kind = DatasetKind("profiles", _assemble, _summarise)
    description = "MindData profiling folders (pipeline_profiling_N.json and related files)"

    def claims_name(self, name: str) -> bool:
        return _identify(name) is not None

    def claims_lone_file(self, head: bytes) -> bool:
        return _role_by_content(head) is not None

    def companions(self, name: str, list_folder: Callable[[], Sequence[str]]) -> list[str]:
        """Returns the names of the files that belong to the same device."""
        if (identity := _identify(name)) is None:
            return []
        return [
            other
            for other in list_folder()
            if (other_identity := _identify(other)) and other_identity[1] == identity[1]
        ]

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.profiles.formats.pieces import PiecewiseReader

        return PiecewiseReader(path, _parse)
