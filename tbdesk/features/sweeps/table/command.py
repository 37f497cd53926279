"""`tbdesk table`"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace

from tbdesk.console import pictures, reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import explaining_failure_to_write, warn
from tbdesk.console.workspaces import workspace_in
from tbdesk.features.sweeps.flags import add_best_flag, stored_options
from tbdesk.features.sweeps.options import MAX_DECIMALS
from tbdesk.features.sweeps.table.formats import FORMATS_BY_SUFFIX, TableFormat, table_as_text
from tbdesk.features.sweeps.table.request import TableRequest, add_table_flags
from tbdesk.features.sweeps.table.width import width_warning
from tbdesk.storage.output import replacing
from tbdesk.tables.files import suffix_of


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = _parser()
    flags = parser.parse_intermixed_args(arguments)
    table_format = _format_from(parser, flags)
    request = TableRequest(parser, flags)
    workspace = workspace_in(flags.paths, context.option_types)
    session, snapshot = reading.load_session(context, flags.paths, flags)
    options = stored_options(workspace).table
    if flags.decimals is not None:
        options = replace(options, decimals=flags.decimals)
    if flags.transpose:
        options = replace(options, transposed=True)
    table = request.table(session, snapshot, workspace)
    swap = "swapping its rows and columns" if options.transposed else "--transpose"
    if table_format is TableFormat.LATEX and (warning := width_warning(table, options, swap)):
        warn(warning)
    data = table_as_text(table, options, table_format).encode()
    if flags.output in (None, "-"):
        sys.stdout.buffer.write(data)
    else:
        _write(flags.output, data)
    return reading.exit_status(snapshot, flags.strict)


def _parser() -> argparse.ArgumentParser:
    parser = reading.parser_for("table", "Write a results table: the mean and spread of each group's results.")
    help_text = ".tex, .md, .csv, or - to print CSV; without it, the table is printed as Markdown"
    parser.add_argument("-o", "--output", metavar="FILE", help=help_text)
    formats = [table_format.value for table_format in TableFormat]
    parser.add_argument("--format", choices=formats, type=str.lower, help="by default, the output's ending decides")
    add_table_flags(parser)
    section = parser.add_argument_group("LaTeX and Markdown")
    add_best_flag(section)
    decimals = pictures.number_between(int, 0, MAX_DECIMALS)
    section.add_argument("--decimals", type=decimals, metavar="N", help="by default, each column's spread decides")
    section.add_argument("--transpose", action="store_true", help="swap the rows and the columns")
    return parser


def _format_from(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> TableFormat:
    if flags.format:
        return TableFormat(flags.format)
    if flags.output in (None, "-"):
        return TableFormat.CSV if flags.output else TableFormat.MARKDOWN
    if suffix_of(flags.output) not in FORMATS_BY_SUFFIX:
        parser.error(f"the output must end in {', '.join(FORMATS_BY_SUFFIX)}, or be -; or give --format")
    return FORMATS_BY_SUFFIX[suffix_of(flags.output)]


def _write(path: str, data: bytes) -> None:
    with explaining_failure_to_write(path), replacing(path) as file:
        file.write(data)
