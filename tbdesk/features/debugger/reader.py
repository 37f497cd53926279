"""Recognises the files of a dump, and groups the files of a folder into runs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tbdesk.features.debugger.formats.names import NAME
from tbdesk.formats.interface import DatasetKind, GetAnswers
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted, encodable

# Other modules are imported on first use, so that opening event files does not import them.


def _assemble(key: str, name: str, label: str, files: Sequence[Any]) -> Any:
    from tbdesk.features.debugger.model import DebugFolder, Dump, FileSet
    from tbdesk.model.graph import HeldGraph

    def start_order(file_set: FileSet) -> tuple[float, str]:
        return file_set.metadata.wall_time if file_set.metadata else float("inf"), file_set.prefix

    sets: dict[str, FileSet] = {}
    for prefix, host, suffix, part in files:
        sets[prefix] = sets.get(prefix, FileSet(prefix, host))._replace(**{suffix: part})
    runs: defaultdict[str, list[FileSet]] = defaultdict(list)
    for file_set in sorted(sets.values(), key=start_order):
        run_id = file_set.metadata.run_id if file_set.metadata else ""
        runs[run_id or encodable(file_set.prefix)].append(file_set)
    dumps = [
        Dump(f"{key} {run}", f"{label} (run {run})" if len(runs) > 1 else label, run_sets)
        for run, run_sets in runs.items()
    ]
    folder = DebugFolder(key, name, dumps)
    folder.held_graphs = tuple(
        HeldGraph(dump.key, dump.name, dump, partial(_read_graph, dump)) for dump in dumps if dump.has_ops
    )
    return folder


def _read_graph(dump: Any) -> Any:
    from tbdesk.features.debugger.analysis.graph import dump_graph

    return dump_graph(dump)


def _summarise(folders: Sequence[Any]) -> list[SummaryLine]:
    dumps = [dump for folder in folders for dump in folder.dumps]
    label = "Debug dump" if len(dumps) < 2 else counted(len(dumps), "debug dump")
    bad_count = sum(dump.has_bad for dump in dumps)
    if bad_count:
        text = "NaN or ∞" if len(dumps) == 1 else f"NaN or ∞ in {bad_count:,}"
        return [SummaryLine(label, text, is_warning=True, panel="debugger")]
    tensor_count = sum(len(part.times) for dump in dumps for part in dump.tensors)
    return [SummaryLine(label, counted(tensor_count, "tensor"), panel="debugger")]


class DumpReader(SingleFileReader):
    kind = DatasetKind("debugger", _assemble, _summarise)
    description = "TensorFlow debugger dumps (tfdbg_events.*)"
    name_decides = True

    def claims_name(self, name: str) -> bool:
        return NAME.fullmatch(name) is not None

    def companions(self, name: str, list_folder: Callable[[], Sequence[str]]) -> list[str]:
        """Returns all dump files of the folder, since only their metadata tells which belong to the same run."""
        return [other for other in list_folder() if self.claims_name(other)]

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.debugger.formats.file_reader import DumpFileReader

        match = NAME.fullmatch(name)
        assert match
        return DumpFileReader(path, match["prefix"], encodable(match["host"]), match["suffix"])
