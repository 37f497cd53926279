"""A run's difference from the baseline, or its ratio to it, as a series of any length. This reads files."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tbdesk.model.charts import Margin, Relation
from tbdesk.model.chunks import Chunk
from tbdesk.model.groups import Centre, Group, GroupMember
from tbdesk.model.pausing import Pausable
from tbdesk.model.run import Run
from tbdesk.runs.baseline import BaselineRuns
from tbdesk.runs.derived.chunk import ComputedValues, DerivedChunk, kept_by
from tbdesk.runs.derived.series import with_tags
from tbdesk.runs.positions import SortedLine, by_step
from tbdesk.runs.selection import ShownGroup, ShownRun
from tbdesk.runs.spread import statistics_of
from tbdesk.series.reduction import Floats
from tbdesk.series.windows import XWindow

RELATIVE = Margin("\0value", "\0lower", "\0upper")
"""The tags under which a copy of a run has the relative series."""


def relative_to(
    baseline: BaselineRuns, relation: Relation, shown: ShownRun | ShownGroup, tag: str, margin: Margin | None
) -> Pausable[ShownRun | ShownGroup]:
    """Raises OSError if points cannot be read again."""
    tags = {RELATIVE.tag: tag}
    if isinstance(shown, ShownRun):
        if margin:
            tags |= {RELATIVE.lower: margin.lower, RELATIVE.upper: margin.upper}
        return shown._replace(run=(yield from with_relative_tags(shown.run, baseline, relation, tag, tags)))
    members = []
    for run in shown.group.runs_with(tag):
        members.append(GroupMember((yield from with_relative_tags(run, baseline, relation, tag, tags))))
    return shown._replace(group=Group(shown.group.name, tuple(members)))


def with_relative_tags(
    run: Run, baseline: BaselineRuns, relation: Relation, tag: str, new_tags: dict[str, str]
) -> Pausable[Run]:
    """`new_tags` maps each tag to add to a logged one, which is compared with the baseline's `tag`."""
    lines = [line for other in baseline.runs_with(tag, run.key) if (line := by_step(other, tag)).x_range]
    added = {}
    for new_tag, logged_tag in new_tags.items():
        added[new_tag] = yield from _relative_chunks(run, logged_tag, lines, baseline.centre, relation)
    return with_tags(run, {new_tag: chunks for new_tag, chunks in added.items() if chunks})


def _relative_chunks(
    run: Run, tag: str, lines: Sequence[SortedLine], centre: Centre, relation: Relation
) -> Pausable[dict[int, list[Chunk]]]:
    by_segment: dict[int, list[Chunk]] = {}
    for number, segment in enumerate(run.segments):
        block = segment.scalars.get(tag)
        for chunk in block.chunks if block and lines else ():
            window = XWindow(chunk.summary.low_step, chunk.summary.high_step)
            key = b",".join([f"{relation} {centre}".encode(), *(line.fingerprint(window) for line in lines)])
            derived = DerivedChunk([chunk], key, partial(_computed, chunk, lines, centre, relation))
            if derived.size:
                by_segment.setdefault(number, []).append(derived)
            yield
    return by_segment


def _computed(chunk: Chunk, lines: Sequence[SortedLine], centre: Centre, relation: Relation) -> ComputedValues:
    """Where the baseline has no finite value, or a ratio would divide by zero, there is no point."""
    steps = chunk.steps()
    levels = _centre_of(np.array([line.sparsely_at(steps) for line in lines]), centre)
    is_kept = np.isfinite(levels)
    if relation is Relation.RATIO:
        is_kept &= levels != 0
    values, levels = chunk.values()[is_kept], levels[is_kept]
    with np.errstate(all="ignore"):
        return ComputedValues(values / levels if relation is Relation.RATIO else values - levels, kept_by(is_kept))


def _centre_of(rows: Floats, centre: Centre) -> Floats:
    if centre is Centre.IQM:
        return statistics_of(rows, [centre.value]).columns[centre]
    counts = np.isfinite(rows).sum(axis=0)
    levels = np.full(len(counts), np.nan)
    with np.errstate(all="ignore"):
        levels[counts > 0] = (np.nanmedian if centre is Centre.MEDIAN else np.nanmean)(rows[:, counts > 0], axis=0)
    return levels
