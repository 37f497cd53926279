"""`tbdesk export`"""

import sys
from collections.abc import Sequence
from contextlib import nullcontext

from tbdesk.cli import reading
from tbdesk.cli.console import Failure, Progress, warn
from tbdesk.model.problem import reason
from tbdesk.model.text import counted
from tbdesk.storage.output import replacing
from tbdesk.tables import files
from tbdesk.tables.scalars import ScalarTable


def run(arguments: Sequence[str]) -> int:
    parser = reading.parser_for("export", "Write scalars as a table of run, tag, step, wall_time and value.")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=".csv, .json, .parquet, or - to print CSV"
    )
    reading.add_filters(parser)
    parser.add_argument("--wide", action="store_true", help="a row for each run and step, a column for each tag")
    parser.add_argument("--all-points", action="store_true", help="keep the points that a restart superseded")
    options = parser.parse_intermixed_args(arguments)
    to_stdout = options.output == "-"
    suffix = ".csv" if to_stdout else files.suffix_of(options.output)
    if suffix not in files.SUFFIXES:
        parser.error(f"the output must end in {', '.join(files.SUFFIXES)}, or be -")
    try:
        files.require_support(suffix)
    except files.MissingExtra as missing:
        raise Failure(missing) from None

    snapshot = reading.load(options.paths)
    table = ScalarTable(snapshot.runs, options.runs, options.tags, options.all_points)
    if not (total := table.size):
        raise reading.no_scalars(snapshot)
    try:
        with (
            nullcontext(sys.stdout.buffer) if to_stdout else replacing(options.output) as file,
            Progress("Writing") as bar,
        ):
            quiet = to_stdout and sys.stdout.isatty()
            files.write_table(table, options.wide, suffix, file, None if quiet else lambda done: bar.show(done, total))
    except OSError as error:
        if to_stdout:
            raise
        raise Failure(f"{options.output} could not be written: {reason(error)}") from None
    if table.left_out:
        warn(f"left out {counted(table.left_out, 'point')} that a restart superseded; --all-points keeps them")
    return reading.exit_status(snapshot, options.strict)
