"""How a dump's files are recognised, and how a folder of them becomes runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tbdesk.features.debugger.formats.names import NAME
from tbdesk.formats.interface import FileReader, Format, GetAnswers
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted, encodable

# The rest is imported when first needed, which a folder of event files never does.


def _reader(path: str, name: str, get_answers: GetAnswers) -> FileReader:
    from tbdesk.features.debugger.formats.file_reader import DumpFileReader

    match = NAME.fullmatch(name)
    assert match
    return DumpFileReader(path, match["prefix"], encodable(match["host"]), match["suffix"])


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


def _describe(folders: Sequence[Any]) -> list[SummaryLine]:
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


def _belong_together(name: str, other: str) -> bool:
    """All the sets of the folder, since only their metadata says which are hosts of this run."""
    return NAME.fullmatch(name) is not None and NAME.fullmatch(other) is not None


TFDBG = Format(
    description="TensorFlow debugger dumps (tfdbg_events.*)",
    claims_name=lambda name: NAME.fullmatch(name) is not None,
    claims_content=lambda head: False,
    reader=_reader,
    assemble=_assemble,
    describe=_describe,
    belong_together=_belong_together,
    name_decides=True,
)
