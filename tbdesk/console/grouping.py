"""The flags that group runs and split them into facets."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tbdesk.console.messages import CommandError, warn
from tbdesk.console.reading import pattern
from tbdesk.model.groups import Band, Centre, Group
from tbdesk.model.patterns import AnyPattern, SafePattern, safe_pattern
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, run_configs
from tbdesk.model.text import counted
from tbdesk.runs.facets import (
    Facet,
    FacetError,
    advice_on_keys,
    check_facets,
    facets_of,
    split_by_facet,
    without_value_message,
)
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.grouping import has_seeds
from tbdesk.runs.methods import methods_of
from tbdesk.workspace.runs import Faceting, Grouping


def add_grouping(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group("groups of runs")
    add = section.add_mutually_exclusive_group().add_argument
    add(
        "--group-by",
        type=pattern,
        metavar="REGEX",
        help="group runs by the part of their names in brackets, such as '(.*)/seed'",
    )
    add("--group-by-hparam", action="append", metavar="NAME", help="group by this hyperparameter; may be repeated")
    add("--group-seeds", action="store_true", help="group the runs that differ only in their seed")
    add = section.add_argument
    add(
        "--centre",
        "--center",
        choices=[centre.value for centre in Centre],
        type=str.lower,
        help="what a group's line shows; iqm is the interquartile mean (default: mean)",
    )
    add(
        "--band",
        choices=[band.value for band in Band],
        type=str.lower,
        help="what the band around that line shows (default: std, or ci95 for iqm)",
    )
    add("--end-at-shortest", action="store_true", help="end a group's line where its shortest run ends")
    add_facet_flags(parser)


def add_facet_flags(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group("facets (a separate chart for each value)")
    add = section.add_mutually_exclusive_group().add_argument
    add("--facet-by", action="append", metavar="NAME", help="split the runs by this hyperparameter; may be repeated")
    add(
        "--facet-by-name",
        type=pattern,
        metavar="REGEX",
        help="split the runs by the part of their names in brackets, such as '^(.*?)/'",
    )


def names_a_rule(options: argparse.Namespace) -> bool:
    """Returns whether the flags say which runs form a group."""
    return bool(options.group_by or options.group_by_hparam or options.group_seeds)


def faceting_from(options: argparse.Namespace) -> Faceting:
    return Faceting(
        keys=tuple(dict.fromkeys(options.facet_by or ())),
        pattern=(options.facet_by_name.pattern or "()") if options.facet_by_name else "",
    )


def grouping_from(
    parser: argparse.ArgumentParser, options: argparse.Namespace, stored: Grouping | None = None
) -> Grouping:
    """If the flags only choose statistics, those apply to the workspace's groups, which are `stored`."""
    grouping = Grouping(
        pattern=(options.group_by.pattern or "()") if options.group_by else "",
        keys=tuple(dict.fromkeys(options.group_by_hparam or ())),
        all_but_seed=options.group_seeds,
    )
    if not grouping and (options.centre or options.band or options.end_at_shortest):
        if not stored:
            subject = "--end-at-shortest needs" if options.end_at_shortest else "--centre and --band need"
            parser.error(f"{subject} --group-by, --group-by-hparam or --group-seeds")
        grouping = stored
    if options.centre:
        grouping = grouping.with_centre(Centre(options.centre))
    facets = faceting_from(options)
    return replace(
        grouping,
        band=Band(options.band or grouping.band),
        ends_at_shortest=options.end_at_shortest or grouping.ends_at_shortest,
        facets=facets or grouping.facets,
    )


def groups_for(runs: Sequence[Run], grouping: Grouping, run_pattern: SafePattern | None) -> list[Group]:
    """Groups the runs and then filters them, as the window does: a run that is left out may hold hyperparameters.

    A group spans all facets. If the runs are not grouped, it has at most one run in each.
    """
    matches_run, matches_group = safe_pattern(run_pattern).search, SafePattern(grouping.pattern).search
    matching = {run.key: run for run in runs if matches_run(run.name)}
    configs = run_configs(runs)
    for key in grouping.keys:
        if not any(key in run.hparams or key in run.facts for run in runs):
            raise CommandError(f"no run has the hyperparameter {key!r}; {advice_on_keys(runs, configs)}")
    if grouping.all_but_seed and not has_seeds(runs):
        warn("no runs differ only in their seed, so each run forms its own group")
    unmatched = [run for run in matching.values() if run.points and not matches_group(run.name)]
    if unmatched:
        warn(f"{counted(len(unmatched), 'run does', 'runs do')} not match --group-by; each forms its own group")
        if any(grouping.pattern in run.hparams for run in unmatched):
            warn(f"{grouping.pattern!r} is a hyperparameter; to group by it, use --group-by-hparam")
    groups = (
        Group(name, tuple(member for member in members if member.run.key in matching))
        for name, members in methods_of(runs, grouping, facets_of(runs, grouping.facets, configs), configs)
    )
    return [group for group in groups if group.members]


def faceted_groups_for(
    runs: Sequence[Run], grouping: Grouping, run_pattern: SafePattern | None
) -> dict[Facet, list[Group]]:
    """Returns the groups of each facet. Without facets, the only key is NO_FACET. Raises CommandError."""
    groups = groups_for(runs, grouping, run_pattern)
    configs = run_configs(runs)
    facets = facets_of(runs, grouping.facets, configs)
    with_points = [run for group in groups for run, _ in group.members if run.points]
    report_on_facets(with_points, grouping.facets, facets, configs)
    wanted = {facets[run.key] for run in with_points}
    return {facet: parts for facet, parts in split_by_facet(groups, facets).items() if facet in wanted}


def group_table_for(
    runs: Sequence[Run], grouping: Grouping, run_pattern: SafePattern | None, tag_pattern: AnyPattern
) -> GroupTable:
    """Raises CommandError."""
    return GroupTable(faceted_groups_for(runs, grouping, run_pattern), tag_pattern, grouping)


def warn_of_left_out(table: GroupTable) -> None:
    """Call this after the table's blocks have been read."""
    if table.superseded:
        warn(f"left out {counted(table.superseded, 'point')} that a restart replaced")
    if table.left_out:
        warn(f"left out {counted(table.left_out, 'step')}, evenly spaced, because too many runs log at different steps")


def report_on_facets(
    runs: Sequence[Run], faceting: Faceting, facets: Mapping[str, Facet], configs: Mapping[str, RunConfig]
) -> None:
    """Warns of the runs that have no value. Raises CommandError if none has one, or there are too many values."""
    try:
        check_facets(runs, faceting, facets, configs)
    except FacetError as error:
        raise CommandError(error) from None
    if message := without_value_message(runs, faceting, facets):
        warn(message)
