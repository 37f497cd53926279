"""How a dump's files are recognised, and how a folder of them becomes runs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from tbdesk.features.debugger.formats.names import NAME
from tbdesk.formats.interface import DatasetKind, GetAnswers
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted, encodable

# The rest is imported when first needed, which a folder of event files never does.


def _assemble(key: str, name: str, label: str, files: Sequence[Any]) -> Any:
    from tbdesk.features.debugger.model import DebugFolder, Dump, FileSet

    sets: dict[str, FileSet] = {}
    for prefix, host, suffix, part in files:
        sets[prefix] = sets.get(prefix, FileSet(prefix, host))._replace(**{suffix: part})
    runs: defaultdict[str, list[FileSet]] = defaultdict(list)
    for one in sorted(
        sets.values(), key=lambda one: (one.metadata.wall_time if one.metadata else float("inf"), one.prefix)
    ):
        runs[(one.metadata and one.metadata.run_id) or encodable(one.prefix)].append(one)
    dumps = [Dump(f"{key} {run}", f"{label} (run {run})" if len(runs) > 1 else label, own) for run, own in runs.items()]
    return DebugFolder(key, name, dumps)


def _summarise(folders: Sequence[Any]) -> list[SummaryLine]:
    dumps = [dump for folder in folders for dump in folder.dumps]
    label, bad = (
        "Debug dump" if len(dumps) < 2 else counted(len(dumps), "debug dump"),
        sum(dump.has_bad for dump in dumps),
    )
    if bad:
        return [
            SummaryLine(
                label, "NaN or ∞" if len(dumps) == 1 else f"NaN or ∞ in {bad:,}", alarming=True, panel="debugger"
            )
        ]
    tensors = sum(len(part.times) for dump in dumps for part in dump.tensors)
    return [SummaryLine(label, counted(tensors, "tensor"), panel="debugger")]


class DumpReader(SingleFileReader):
    kind = DatasetKind("debugger", _assemble, _summarise)
    description = "TensorFlow debugger dumps (tfdbg_events.*)"
    name_decides = True

    def claims_name(self, name: str) -> bool:
        return NAME.fullmatch(name) is not None

    def companions(self, name: str, list_folder: Callable[[], Sequence[str]]) -> list[str]:
        """All the file sets of the folder, since only their metadata says which are hosts of the same run."""
        return [other for other in list_folder() if self.claims_name(other)]

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.debugger.formats.file_reader import DumpFileReader

        match = NAME.fullmatch(name)
        assert match
        return DumpFileReader(path, match["prefix"], encodable(match["host"]), match["suffix"])
