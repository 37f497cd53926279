"""How traces are recognised. Finding one reads no more than its first few kilobytes."""

import re
from collections.abc import Callable, Sequence

from tbdesk.features.traces.files import TraceFile, TraceFolder
from tbdesk.formats.interface import FileReading, Format
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import encodable
from tbdesk.storage.listing import Status

XSPACE = ".xplane.pb"
_EVENTS = re.compile(
    r'"traceEvents"\s*:\s*\[|"schemaVersion"\s*:\s*[0-9]+\s*,\s*"(?:deviceProperties|distributedInfo)"'
)
_ARRAY = re.compile(r"\[\s*\{")
_PHASE, _PLACE = re.compile(r'"ph"\s*:\s*"[A-Za-z]"'), re.compile(r'"(?:ts|pid)"\s*:')


def is_trace(text: str) -> bool:
    if (text := text.lstrip()).startswith("{"):
        return _EVENTS.search(text) is not None
    return bool(_ARRAY.match(text) and _PHASE.search(text, 0, 4000) and _PLACE.search(text, 0, 4000))


class _Reader:
    def __init__(self, path: str, name: str) -> None:
        self._file = TraceFile(path, encodable(name), -1, -1)

    def read(self, status: Status, should_pause: Callable[[], bool]) -> FileReading:
        if self._file[2:] != (status.size, status.modified_ns):
            self._file = self._file._replace(size=status.size, modified_ns=status.modified_ns)
        return FileReading(self._file, (), status.size, caught_up=True)


def _describe(folders: Sequence[TraceFolder]) -> list[SummaryLine]:
    return [SummaryLine("Traces", f"{sum(len(folder.files) for folder in folders):,}", panel="trace")]


TRACES = Format(
    description="profiler traces (Chrome trace JSON, *.xplane.pb)",
    claims_name=lambda name: name.endswith(XSPACE),
    claims_content=lambda head: False,
    reader=lambda path, name, get_answers: _Reader(path, name),
    assemble=TraceFolder,
    describe=_describe,
    name_decides=True,
)
