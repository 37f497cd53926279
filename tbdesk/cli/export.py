"""`tbdesk export`"""

from __future__ import annotations

import argparse
import glob
import os
from collections.abc import Sequence

from tbdesk.cli.export_media import export_media
from tbdesk.cli.export_scalars import export_scalars, output_suffix
from tbdesk.cli.program import Program
from tbdesk.console import reading
from tbdesk.console.formulas import add_formula_flags, apply_formula_flags, check_formula_flags
from tbdesk.console.grouping import add_grouping, grouping_from
from tbdesk.console.messages import CommandError, explaining_failure_to_write, warn
from tbdesk.formats.events import page_memory
from tbdesk.model.formulas import Formula
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.dataset import require_replaceable
from tbdesk.storage import locations
from tbdesk.storage.output import scratch_folder
from tbdesk.tables import files
from tbdesk.workspace.runs import Grouping

_PAGE_MEMORY = 192 << 20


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
        files.require_support(output_suffix(options))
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
            export_scalars(snapshot, options, grouping, None)
    else:
        snapshot = _export_on_cluster(program, options, grouping)
    if _has_media_folder(options):
        return export_media(snapshot, options)
    return reading.exit_status(snapshot, options.strict)


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("export", "Write scalars as a table of run, tag, step, wall_time and value.")
    parser.add_argument("-o", "--output", metavar="FILE", help="a .csv, .json or .parquet file, or - to print CSV")
    parser.add_argument("--images", metavar="DIR", help="write the logged images to this folder, unchanged")
    parser.add_argument("--meshes", metavar="DIR", help="write the meshes and point clouds to this folder, as PLY")
    reading.add_filters(parser)
    parser.add_argument(
        "--wide", action="store_true", help="write a row for each run and step, and a column for each tag"
    )
    parser.add_argument(
        "--all-points",
        action="store_true",
        help="also write the points that a restart replaced, and mark them as superseded",
    )
    parser.add_argument("--partition", action="store_true", help="write a folder of Parquet files, one for each run")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="let the Dask cluster at this address do the work")
    add_formula_flags(parser)
    add_grouping(parser)
    return parser


def _stored_formulas(program: Program, options: argparse.Namespace) -> Sequence[Formula]:
    if not any(path.lower().endswith(".tbdesk") for path in options.paths):
        return ()
    from tbdesk.console.workspaces import workspace_in  # Commands without a workspace start faster.

    workspace = workspace_in(options.paths, program.option_types)
    return workspace.view.runs.formulas if workspace else ()


def _refuse_conflicts(parser: argparse.ArgumentParser, options: argparse.Namespace, grouping: Grouping) -> None:
    if grouping and (options.wide or options.all_points or options.partition):
        parser.error("groups cannot be combined with --wide, --all-points or --partition")
    if grouping.facets and not grouping:
        parser.error(
            "--facet-by and --facet-by-name need groups here; add --group-by, --group-by-hparam or --group-seeds"
        )
    if output_suffix(options) not in files.SUFFIXES:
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
            export_scalars(snapshot, options, grouping, cluster)
    except ClusterError as error:
        raise CommandError(error) from None
    return snapshot


def _has_media_folder(options: argparse.Namespace) -> bool:
    return options.images is not None or options.meshes is not None
