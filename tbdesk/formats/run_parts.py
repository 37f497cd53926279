"""Merges the parts that readers give into runs, and summarises runs for the Sources panel."""

from collections import defaultdict
from collections.abc import Sequence

from tbdesk.formats.events.mesh_tags import mesh_name
from tbdesk.formats.interface import DatasetKind
from tbdesk.formats.resumed_parts import in_launch_order, latest_launch
from tbdesk.model.pacing import paced
from tbdesk.model.problem import Note
from tbdesk.model.run import GRAPHS, Kind, Run, RunPart, Segment
from tbdesk.model.run_configs import run_configs
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted, in_quotes, listed

NON_FINITE_LABEL = "NaN or infinity"
_LABELS = {
    Kind.SCALAR: "Scalars",
    Kind.HISTOGRAM: "Histograms",
    Kind.IMAGE: "Images",
    Kind.AUDIO: "Audio",
    Kind.TEXT: "Text",
    Kind.PR_CURVE: "PR curves",
    Kind.TENSOR: "Tensors",
}
_MAX_TAGS_IN_A_NOTE = 8


def _assemble(key: str, name: str, label: str, parts: Sequence[RunPart]) -> Run:
    """The parts merge tag by tag: each tag comes from the first format that has it, so event files win."""
    notes: list[Note] = []
    launches = [part.tracked for part in parts if part.tracked]
    if len(launches) > 1:
        parts = in_launch_order(parts, notes)
    by_format: dict[str, list[RunPart]] = {}
    for part in parts:
        if part.segments:
            by_format.setdefault(part.format, []).append(part)
    segments: list[Segment] = []
    for rank, format_parts in enumerate(by_format.values()):
        added = _segments_of(format_parts)
        if rank:
            taken = {tag for segment in segments for tag, _ in segment.series}
            if repeated := [tag for segment in added for tag in segment.scalars if tag in taken]:
                notes.append(_repeated_tags_note(added[0].path, list(dict.fromkeys(repeated))))
            added = without_tags(added, taken, rank)
        segments += added
    configs = [config for part in parts for config in part.configs]
    extras = [extra for part in parts for extra in part.extras]
    tracked = latest_launch(launches)
    return Run(key, name, label, segments, configs, extras=extras, notes=notes, tracked=tracked)


def _repeated_tags_note(path: str, tags: list[str]) -> Note:
    names = listed(tags, _MAX_TAGS_IN_A_NOTE, in_quotes)
    return Note(path, f"another file of the same run has {names} too, and its values are the ones shown")


def _segments_of(parts: list[RunPart]) -> list[Segment]:
    if copies := [part for part in parts if part.is_whole_history]:
        parts = [max(copies, key=_last_step)]
    segments = [segment for part in parts for segment in part.segments]
    return _with_inherited_kinds(segments) if len(segments) > 1 else segments


def without_tags(segments: list[Segment], taken: set[str], rank: int) -> list[Segment]:
    result = []
    for segment in segments:
        series = {key: block for key, block in segment.series.items() if key[0] not in taken}
        scalars = {tag: block for tag, block in segment.scalars.items() if tag not in taken}
        if series or segment.hparams:
            points = sum(block.size for block in scalars.values())
            non_finite = sum(block.non_finite for block in scalars.values())
            result.append(
                segment._replace(series=series, scalars=scalars, points=points, non_finite=non_finite, format_rank=rank)
            )
    return result


def _last_step(part: RunPart) -> tuple[int, int]:
    """Returns the highest last step, and the number of series to break ties."""
    blocks = [block for segment in part.segments for block in segment.scalars.values()]
    return max((block.step_range[1] for block in blocks), default=-1), len(blocks)


def _with_inherited_kinds(segments: list[Segment]) -> list[Segment]:
    """A tensor's plugin may be named only with its tag's first value, which may be in an earlier file."""
    kinds: dict[str, Kind] = {}
    result = []
    for segment in segments:
        others = [key for key in segment.series if key[1] is not Kind.SCALAR]
        for tag, kind in others:
            kinds.setdefault(tag, kind)
        inheriting = {
            (tag, kind) for tag, kind in others if kind is Kind.TENSOR and (tag, kinds[tag]) not in segment.series
        }
        if inheriting:
            series = {}
            for (tag, kind), block in segment.series.items():
                new_kind = kinds[tag] if (tag, kind) in inheriting else kind
                series[tag, new_kind] = block._replace(kind=new_kind)
            segment = segment._replace(series=series)
        result.append(segment)
    return result


def _summarise(runs: Sequence[Run]) -> list[SummaryLine]:
    tags: defaultdict[Kind, int] = defaultdict(int)
    meshes: set[str] = set()
    for tag, kind in set().union(*(segment.series for run in paced(runs) for segment in run.segments)):
        tags[kind] += 1
        if kind is Kind.MESH:
            meshes.add(mesh_name(tag))
    run_count = sum(1 for config in run_configs(runs).values() if not config.owner)
    lines = [SummaryLine("Runs", f"{run_count:,}", panel="runs")]
    for kind, label in _LABELS.items():
        if tags[kind]:
            lines.append(SummaryLine(label, counted(tags[kind], "tag"), panel=label.lower().replace(" ", "-")))
    if graphs := sum(1 for run in paced(runs) if not run.kinds.isdisjoint(GRAPHS)):
        lines.append(SummaryLine("Graphs", counted(graphs, "run"), panel="graphs"))
    if meshes:
        lines.append(SummaryLine("Meshes", counted(len(meshes), "tag"), panel="meshes"))
    if diverged := sum(1 for run in runs if run.non_finite):
        lines.append(SummaryLine(NON_FINITE_LABEL, counted(diverged, "run"), is_warning=True, panel="scalars"))
    return lines


RUNS = DatasetKind("runs", _assemble, _summarise)
