"""The flags that group runs, for `export` and `plot`."""

import argparse
from collections.abc import Sequence

from tbdesk.console.messages import CommandError, warn
from tbdesk.console.reading import pattern
from tbdesk.model.groups import Band, Centre, Group
from tbdesk.model.patterns import SafePattern, safe_pattern
from tbdesk.model.run import Run
from tbdesk.model.text import counted
from tbdesk.runs.grouping import groups_of, has_seeds
from tbdesk.workspace.runs import Grouping


def add_grouping(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group("groups of runs")
    add = section.add_mutually_exclusive_group().add_argument
    add("--group-by", type=pattern, metavar="REGEX", help="group the runs whose names give the same captures")
    add("--group-by-hparam", action="append", metavar="NAME", help="group by this hyperparameter; may be repeated")
    add("--group-seeds", action="store_true", help="group the runs that differ only in their seed")
    add = section.add_argument
    add("--centre", "--center", choices=[centre.value for centre in Centre], type=str.lower, help="default: mean")
    add("--band", choices=[band.value for band in Band], type=str.lower, help="default: std")


def grouping_from(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Grouping:
    grouping = Grouping(
        pattern=(options.group_by.pattern or "()") if options.group_by else "",
        keys=tuple(dict.fromkeys(options.group_by_hparam or ())),
        all_but_seed=options.group_seeds,
        centre=Centre(options.centre or "mean"),
        band=Band(options.band or "std"),
    )
    if not grouping and (options.centre or options.band):
        parser.error("--centre and --band need --group-by, --group-by-hparam or --group-seeds")
    return grouping


def groups_for(runs: Sequence[Run], grouping: Grouping, run_pattern: SafePattern | None) -> list[Group]:
    """Groups the runs and then filters them, as the window does: a run that is left out may hold hyperparameters."""
    matches_run, matches_group = safe_pattern(run_pattern).search, SafePattern(grouping.pattern).search
    matching = {run.key: run for run in runs if matches_run(run.name)}
    for key in grouping.keys:
        if not any(key in run.hparams or key in run.facts for run in runs):
            raise CommandError(f"no run has the hyperparameter {key!r}; `tbdesk info --json` lists them")
    if grouping.all_but_seed and not has_seeds(runs):
        warn("no runs differ only in their seed, so each run forms its own group")
    unmatched = [run for run in matching.values() if run.points and not matches_group(run.name)]
    if unmatched:
        warn(f"{counted(len(unmatched), 'run does', 'runs do')} not match --group-by; each forms its own group")
    groups = (
        Group(name, tuple(member for member in members if member.run.key in matching))
        for name, members in groups_of(runs, grouping)
    )
    return [group for group in groups if group.members]
