"""How event files are recognised, and how a folder of them becomes a run."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tbdesk import kernel
from tbdesk.formats.events.reader import EventFileReader
from tbdesk.formats.interface import Format
from tbdesk.kernel.interface import FRAME_SIZE, HEADER_SIZE
from tbdesk.model.run import GRAPHS, ConfigFile, Embeddings, Kind, MetricsFile, Run, Segment
from tbdesk.model.run_configs import run_configs
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted

# Companions that carry an event file's name: rsync's partial copy, macOS's and Windows' attributes, and markers.
_COMPANION_STARTS = (".events.out.", "._")
_COMPANION_ENDS = (".profile-empty", "Zone.Identifier", ".sagemaker-uploaded", ".gstmp", ".crc")
_FIRST_KEYS_OF_AN_EVENT = b"\x09\x10\x1a\x2a"

_LABELS = {
    Kind.SCALAR: "Scalars",
    Kind.HISTOGRAM: "Histograms",
    Kind.IMAGE: "Images",
    Kind.AUDIO: "Audio",
    Kind.TEXT: "Text",
    Kind.PR_CURVE: "PR curves",
    Kind.TENSOR: "Tensors",
}


def _claims_name(name: str) -> bool:
    is_named_so = "tfevents" in name or name.startswith("events.out.events.summary.")
    return is_named_so and not name.startswith(_COMPANION_STARTS) and not name.endswith(_COMPANION_ENDS)


def _claims_content(head: bytes) -> bool:
    """Data sets have the same framing, so the first payload must also begin as an Event does."""
    rest = memoryview(head)
    # An archive holds sound headers too, but none this near to its start.
    if not 0 <= (at := kernel.default().find_header(rest)) < 256 or head.startswith(b"PK\x03\x04"):
        return False
    rest = rest[at:]
    while len(rest) > FRAME_SIZE and not any(rest[:8]):
        rest = rest[FRAME_SIZE:]
    return len(rest) > HEADER_SIZE and rest[HEADER_SIZE] in _FIRST_KEYS_OF_AN_EVENT


def _assemble(key: str, name: str, label: str, files: Sequence[Any]) -> Run:
    """Tables of metrics count only where there is no event file."""
    segments = [segment for file in files if type(file) is tuple for segment in file]
    if not segments and (tables := [file for file in files if isinstance(file, MetricsFile)]):
        copies = [table for table in tables if table.is_whole_history]
        tables = [max(copies, key=_last_step)] if copies else tables
        segments = [segment for table in tables for segment in table.segments]
    embeddings = sum(file.number for file in files if isinstance(file, Embeddings))
    configs = [file for file in files if isinstance(file, ConfigFile)]
    return Run(
        key,
        name,
        label,
        _with_inherited_kinds(segments) if len(segments) > 1 else segments,
        configs,
        embeddings=embeddings,
    )


def _last_step(table: MetricsFile) -> tuple[int, int]:
    series = [one for segment in table.segments for one in segment.scalars.values()]
    return max((one.reach[1] for one in series), default=-1), len(series)


def _with_inherited_kinds(segments: list[Segment]) -> list[Segment]:
    """A tensor's plugin may be named only with its tag's first value, which may be in an earlier file."""
    kinds: dict[str, Kind] = {}
    result = []
    for segment in segments:
        others = [key for key in segment.series if key[1] is not Kind.SCALAR]
        for tag, kind in others:
            kinds.setdefault(tag, kind)
        heirs = {key for key in others if key[1] is Kind.TENSOR and (key[0], kinds[key[0]]) not in segment.series}
        if heirs:
            renamed = ((key[0], kinds[key[0]] if key in heirs else key[1], one) for key, one in segment.series.items())
            segment = segment._replace(series={(tag, kind): one._replace(kind=kind) for tag, kind, one in renamed})
        result.append(segment)
    return result


def _describe(runs: Sequence[Run]) -> list[SummaryLine]:
    tags: defaultdict[Kind, int] = defaultdict(int)
    for _, kind in set().union(*(segment.series for run in runs for segment in run.segments)):
        tags[kind] += 1
    findings = [SummaryLine("Runs", f"{sum(not setup.owner for setup in run_configs(runs).values()):,}", panel="runs")]
    for kind, label in _LABELS.items():
        if tags[kind]:
            findings.append(SummaryLine(label, counted(tags[kind], "tag"), panel=label.lower().replace(" ", "-")))
    if graphs := sum(not run.kinds.isdisjoint(GRAPHS) for run in runs):
        findings.append(SummaryLine("Graphs", counted(graphs, "run"), panel="graphs"))
    if tags[Kind.MESH]:
        findings.append(SummaryLine("Meshes (not shown)", counted(tags[Kind.MESH], "tag")))
    if embeddings := sum(run.embeddings for run in runs):
        findings.append(SummaryLine("Embeddings (not shown)", f"{embeddings:,}"))
    if diverged := sum(1 for run in runs if run.non_finite):
        findings.append(SummaryLine("NaN or infinity", counted(diverged, "run"), alarming=True, panel="scalars"))
    return findings


EVENTS = Format(
    description="TensorBoard event files (*tfevents*) and MindSpore summaries (events.out.events.summary.*)",
    claims_name=_claims_name,
    claims_content=_claims_content,
    reader=lambda path, name, get_answers: EventFileReader(path),
    assemble=_assemble,
    describe=_describe,
)
