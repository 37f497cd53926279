"""`tbdesk export`"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from tbdesk.cli.program import Program
from tbdesk.console import reading
from tbdesk.console.grouping import add_grouping, grouping_from, groups_for
from tbdesk.console.messages import CommandError, Progress, warn
from tbdesk.model.problem import Problem, reason
from tbdesk.model.run import Kind
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.runs.export import write_groups, write_table
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.storage.output import replacing
from tbdesk.tables import files


def run(arguments: Sequence[str], program: Program) -> int:
    parser = reading.parser_for("export", "Write scalars as a table of run, tag, step, wall_time and value.")
    parser.add_argument("-o", "--output", metavar="FILE", help=".csv, .json, .parquet, or - to print CSV")
    parser.add_argument("--images", metavar="DIR", help="write the logged images to this folder, unchanged")
    reading.add_filters(parser)
    parser.add_argument("--wide", action="store_true", help="a row for each run and step, a column for each tag")
    parser.add_argument("--all-points", action="store_true", help="keep the points that a restart superseded")
    add_grouping(parser)
    options = parser.parse_intermixed_args(arguments)
    if options.output is None and options.images is None:
        parser.error("-o or --images is required")
    if options.output is None:
        return _export_images(reading.load(program, options.paths, options), options)
    grouping = grouping_from(parser, options)
    if grouping and (options.wide or options.all_points):
        parser.error("groups cannot be combined with --wide or --all-points")
    to_stdout = options.output == "-"
    suffix = ".csv" if to_stdout else files.suffix_of(options.output)
    if suffix not in files.SUFFIXES:
        parser.error(f"the output must end in {', '.join(files.SUFFIXES)}, or be -")
    try:
        files.require_support(suffix)
    except files.MissingExtra as error:
        raise CommandError(error) from None

    snapshot = reading.load(program, options.paths, options)
    table = ScalarTable(snapshot.runs, options.runs, options.tags, options.all_points)
    total = table.size
    if not total:
        raise reading.no_scalars(snapshot)
    group_table = None
    if grouping:
        group_table = GroupTable(
            groups_for(snapshot.runs, grouping, options.runs), options.tags, grouping.centre, grouping.band
        )
    try:
        with (
            nullcontext(sys.stdout.buffer) if to_stdout else replacing(options.output) as file,
            Progress("Writing") as bar,
        ):
            quiet = to_stdout and sys.stdout.isatty()
            show = (lambda done, total: None) if quiet else bar.show
            if group_table:
                write_groups(group_table, suffix, file, show)
            else:
                write_table(table, options.wide, suffix, file, lambda done: show(done, total))
    except OSError as error:
        if to_stdout:
            raise
        raise CommandError(f"{options.output} could not be written: {reason(error)}") from None
    if group_table and group_table.superseded:
        warn(f"left out {counted(group_table.superseded, 'point')} that a restart superseded")
    if group_table and group_table.left_out:
        steps = counted(group_table.left_out, "step")
        warn(f"left out {steps}, evenly spaced, because too many runs have unaligned steps")
    if table.left_out:
        warn(f"left out {counted(table.left_out, 'point')} that a restart superseded; --all-points keeps them")
    if options.images is not None:
        return _export_images(snapshot, options)
    return reading.exit_status(snapshot, options.strict)


def _export_images(snapshot: Snapshot, options: argparse.Namespace) -> int:
    from tbdesk.features.media.export import chosen_tracks, write_images

    problems: list[Problem] = []
    with Progress("Writing") as bar:
        count = write_images(
            chosen_tracks(snapshot.runs, Kind.IMAGE, options.runs, options.tags), options.images, problems, bar.show
        )
    for problem in problems:
        warn(str(problem))
    if not count:
        is_filtered = options.runs or options.tags
        raise CommandError("found no images that match --runs and --tags" if is_filtered else "found no images")
    return reading.exit_status(snapshot._replace(problems=(*snapshot.problems, *problems)), options.strict)
