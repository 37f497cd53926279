"""`tbdesk export`"""

from __future__ import annotations

import argparse
import glob
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, BinaryIO

from tbdesk.cli.export_media import export_media
from tbdesk.cli.program import Program
from tbdesk.console import reading
from tbdesk.console.formulas import add_formula_flags, apply_formula_flags, check_formula_flags
from tbdesk.console.grouping import add_grouping, group_table_for, grouping_from, warn_of_left_out
from tbdesk.console.messages import CommandError, Progress, explaining_failure_to_write, warn
from tbdesk.formats.events import page_memory
from tbdesk.formats.parquet.partitions import run_of
from tbdesk.model.formulas import Formula
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.runs.dataset import new_dataset, require_replaceable
from tbdesk.runs.export import write_groups, write_table
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.storage import locations
from tbdesk.storage.output import replacing, scratch_folder
from tbdesk.tables import files
from tbdesk.workspace.runs import Grouping

if TYPE_CHECKING:
    from tbdesk.cluster.export import ClusterExport

_PAGE_MEMORY = 192 << 20
_Show = Callable[[int, int], None]


def run(arguments: Sequence[str], program: Program) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.output is None and not _has_media_folder(options):
        parser.error("-o, --images or --meshes is required")
    if options.output is None and (options.partition or options.scheduler is not None):
        parser.error("--partition and --scheduler need -o")
    if (
        options.images is not None
        and options.meshes is not None
        and os.path.realpath(options.images) == os.path.realpath(options.meshes)
    ):
        parser.error("--images and --meshes need different folders, as each gets an index.csv")
    check_formula_flags(parser, options)
    if options.output is None:
        snapshot = reading.load(program, options.paths, options)
        return export_media(apply_formula_flags(snapshot, options, _stored_formulas(program, options)), options)
    grouping = grouping_from(parser, options)
    _refuse_conflicts(parser, options, grouping)
    try:
        files.require_support(_suffix(options))
    except files.MissingExtra as error:
        raise CommandError(error) from None
    if options.partition:
        with explaining_failure_to_write(options.output):
            require_replaceable(options.output)
        options.exclude = [*options.exclude, *_output_below_sources(options)]

    if options.scheduler is None:
        with page_memory.using_limit(_PAGE_MEMORY):
            snapshot = reading.load(program, options.paths, options)
            snapshot = apply_formula_flags(snapshot, options, _stored_formulas(program, options))
            _export_scalars(snapshot, options, grouping, None)
    else:
        snapshot = _export_on_cluster(program, options, grouping)
    if _has_media_folder(options):
        return export_media(snapshot, options)
    return reading.exit_status(snapshot, options.strict)


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("export", "Write scalars as a table of run, tag, step, wall_time and value.")
    parser.add_argument("-o", "--output", metavar="FILE", help=".csv, .json, .parquet, or - to print CSV")
    parser.add_argument("--images", metavar="DIR", help="write the logged images to this folder, unchanged")
    parser.add_argument("--meshes", metavar="DIR", help="write the meshes and point clouds to this folder, as PLY")
    reading.add_filters(parser)
    parser.add_argument("--wide", action="store_true", help="a row for each run and step, a column for each tag")
    parser.add_argument("--all-points", action="store_true", help="keep the points that a restart superseded")
    parser.add_argument("--partition", action="store_true", help="make the output a folder of Parquet files, by run")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="convert the runs on this Dask cluster")
    add_formula_flags(parser)
    add_grouping(parser)
    return parser


def _stored_formulas(program: Program, options: argparse.Namespace) -> Sequence[Formula]:
    if not any(path.lower().endswith(".tbdesk") for path in options.paths):
        return ()
    from tbdesk.console.workspaces import workspace_in  # Commands without a workspace start faster.

    workspace = workspace_in(options.paths, program.option_types)
    return workspace.view.runs.formulas if workspace else ()


def _suffix(options: argparse.Namespace) -> str:
    if options.partition:
        return ".parquet"
    return ".csv" if options.output == "-" else files.suffix_of(options.output)


def _refuse_conflicts(parser: argparse.ArgumentParser, options: argparse.Namespace, grouping: Grouping) -> None:
    if grouping and (options.wide or options.all_points or options.partition):
        parser.error("groups cannot be combined with --wide, --all-points or --partition")
    if grouping.facets and not grouping:
        parser.error("only a table of groups has facets; add --group-by, --group-by-hparam or --group-seeds")
    if _suffix(options) not in files.SUFFIXES:
        parser.error(f"the output must end in {', '.join(files.SUFFIXES)}, or be -")
    if options.partition and (options.output in ("", "-") or files.suffix_of(options.output) in (".csv", ".json")):
        parser.error("--partition writes a folder of Parquet files; use -o NAME.parquet")
    if options.scheduler is not None:
        if not options.scheduler.strip():
            parser.error("--scheduler needs an address, such as tcp://node1:8786")
        if options.output == "-" or _has_media_folder(options):
            parser.error("--scheduler cannot be combined with -o -, --images or --meshes")


def _output_below_sources(options: argparse.Namespace) -> list[str]:
    """Returns globs for an earlier dataset that lies among the logs. It must not be exported into the new one."""
    output = os.path.realpath(options.output)
    sources = (os.path.join(os.path.realpath(path), "") for path in options.paths if not locations.is_remote(path))
    return [f"{glob.escape(output.removeprefix(source))}/run=*" for source in sources if output.startswith(source)]


def _export_on_cluster(program: Program, options: argparse.Namespace, grouping: Grouping) -> Snapshot:
    from tbdesk.cluster.connection import ClusterError, connected
    from tbdesk.cluster.export import ClusterExport
    from tbdesk.cluster.formulas import ClusterComputer

    try:
        with (
            connected(options.scheduler, program.timing, warn) as connection,
            explaining_failure_to_write(options.output),
            scratch_folder(beside=options.output) as shared_folder,
        ):
            cluster = ClusterExport(connection, shared_folder)
            outlining = Program(program.features, program.timing)
            outlining.readers = cluster.stand_ins(program.readers)
            _, snapshot = reading.load_session(outlining, options.paths, options, prepare=cluster.read)
            stored = _stored_formulas(program, options)
            snapshot = apply_formula_flags(snapshot, options, stored, ClusterComputer(cluster))
            _export_scalars(snapshot, options, grouping, cluster)
    except ClusterError as error:
        raise CommandError(error) from None
    return snapshot


def _export_scalars(
    snapshot: Snapshot, options: argparse.Namespace, grouping: Grouping, cluster: ClusterExport | None
) -> None:
    table = ScalarTable(snapshot.runs, options.runs, options.tags, options.all_points)
    if not table.size:
        raise reading.no_scalars(snapshot)
    if grouping:
        _write_groups(snapshot, options, grouping, cluster)
    elif options.partition:
        _write_dataset(table, options, cluster)
    else:
        _write_file(table, options, cluster)
    if table.left_out:
        warn(f"left out {counted(table.left_out, 'point')} that a restart superseded; --all-points keeps them")


def _write_file(table: ScalarTable, options: argparse.Namespace, cluster: ClusterExport | None) -> None:
    total = table.size
    with _writing(options.output) as show, _output_file(options.output) as file:
        if cluster:
            cluster.write_table(table, options.wide, _suffix(options), file, show)
        else:
            write_table(table, options.wide, _suffix(options), file, lambda done: show(done, total))


def _write_dataset(table: ScalarTable, options: argparse.Namespace, cluster: ClusterExport | None) -> None:
    total, tags = table.size, frozenset(table.tags)
    runs = [run.name for run in table.runs if not tags.isdisjoint(run.scalar_tags)]
    with _writing(options.output) as show, new_dataset(options.output, runs) as folders:
        if cluster:
            cluster.write_partitions(table, options.wide, folders, show)
        else:
            from tbdesk.runs.parquet import write_partitions

            write_partitions(table, options.wide, folders, lambda done: show(done, total))
    if shortened := sum(run_of(os.path.basename(folder)) != run for run, folder in folders.items()):
        names = counted(shortened, "run has a name", "runs have names")
        warn(f"{names} too long for a folder; programs other than tbdesk show such a name shortened")


def _write_groups(
    snapshot: Snapshot, options: argparse.Namespace, grouping: Grouping, cluster: ClusterExport | None
) -> None:
    table = group_table_for(snapshot.runs, grouping, options.runs, options.tags)
    with _writing(options.output) as show, _output_file(options.output) as file:
        if cluster:
            cluster.write_groups(table, options.tags.pattern if options.tags else "", _suffix(options), file, show)
        else:
            write_groups(table, _suffix(options), file, show)
    warn_of_left_out(table)


def _output_file(output: str) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if output == "-" else replacing(output)


@contextmanager
def _writing(output: str) -> Iterator[_Show]:
    """Yields a function that shows the progress."""
    with explaining_failure_to_write(output), Progress("Writing") as bar:
        is_quiet = output == "-" and sys.stdout.isatty()
        yield (lambda done, total: None) if is_quiet else bar.show


def _has_media_folder(options: argparse.Namespace) -> bool:
    return options.images is not None or options.meshes is not None
