"""Merges the folders that `add_hparams` makes into the runs that they describe."""

from collections import defaultdict
from collections.abc import Sequence

from tbdesk.model.problem import Note
from tbdesk.model.run import Kind, Run, Segment
from tbdesk.model.run_configs import run_configs

_RESULT_PREFIX = "hparam/"


def merged_hparam_runs(runs: Sequence[Run], notes: list[Note]) -> dict[Run, Run | None]:
    """Maps each training to its merged run, and each of its folders of results to None. Adds to `notes`."""
    configs = run_configs(runs)
    children: defaultdict[Run, list[Run]] = defaultdict(list)
    for run in runs:
        if owner := configs[run.key].owner:
            children[owner].append(run)
    replaced: dict[Run, Run | None] = {}
    renamed: dict[tuple[str, str], str] = {}
    for owner, results in children.items():
        new_tags = _new_tags(owner, results)
        for pair in new_tags.items():
            renamed.setdefault(pair, owner.key)
        replaced |= dict.fromkeys(results)
        replaced[owner] = _merged(owner, results, new_tags)
    for (tag, new_tag), path in renamed.items():
        notes.append(Note(path, f"the result “{tag}” of add_hparams is shown as “{new_tag}”, as a curve has its name"))
    return replaced


def _new_tags(owner: Run, results: list[Run]) -> dict[str, str]:
    """A result is logged at step 0, so it must not become the last point of a curve that has the same tag."""
    result_tags = {tag for run in results for tag in run.scalar_tags}
    taken = result_tags | owner.scalar_tags
    new_tags = {}
    for tag in sorted(result_tags & owner.scalar_tags):
        new_tag = tag
        while new_tag in taken:
            new_tag = _RESULT_PREFIX + new_tag
        taken.add(new_tag)
        new_tags[tag] = new_tag
    return new_tags


def _merged(owner: Run, results: list[Run], new_tags: dict[str, str]) -> Run:
    # With a rank of its own, a folder of results is not taken for a restart that supersedes earlier points.
    first_rank = max((segment.format_rank + 1 for segment in owner.segments if segment.points), default=0)
    ranked = enumerate(results, first_rank)
    added = [_as_result(segment, rank, new_tags) for rank, run in ranked for segment in run.segments]
    return Run(
        owner.key,
        owner.name,
        owner.label,
        [*owner.segments, *added],
        [config for run in (*results, owner) for config in run.configs],
        extras=[extra for run in (owner, *results) for extra in run.extras],
        tracked=owner.tracked,
    )


def _as_result(segment: Segment, rank: int, new_tags: dict[str, str]) -> Segment:
    series = {
        (new_tags.get(tag, tag) if kind is Kind.SCALAR else tag, kind): block
        for (tag, kind), block in segment.series.items()
    }
    scalars = {new_tags.get(tag, tag): block for tag, block in segment.scalars.items()}
    return segment._replace(series=series, scalars=scalars, format_rank=rank)
