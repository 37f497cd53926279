"""`tbdesk report`"""

from collections.abc import Sequence
from dataclasses import replace

from tbdesk.cli.program import Program
from tbdesk.console import reading
from tbdesk.console.figure_flags import check_figure_flags
from tbdesk.console.formulas import apply_formula_flags, check_formula_flags
from tbdesk.console.grouping import grouping_from
from tbdesk.console.messages import Progress, explaining_failure_to_write, warn
from tbdesk.console.plotting import PlotRequest
from tbdesk.console.workspaces import workspace_in
from tbdesk.loading.session import Session
from tbdesk.report.building import SUFFIXES, write_report
from tbdesk.report.flags import add_report_flags
from tbdesk.tables.files import suffix_of
from tbdesk.workspace.view import View


def run(arguments: Sequence[str], program: Program) -> int:
    description = "Write one HTML file with the charts, tables and verdicts. It works offline."
    parser = reading.parser_for("report", description, reads_tables=True)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the .html file to write")
    add_report_flags(parser, program.features)
    flags = parser.parse_intermixed_args(arguments)
    if suffix_of(flags.output) not in SUFFIXES:
        parser.error(f"the report's name must end in {' or '.join(SUFFIXES)}")
    check_formula_flags(parser, flags)
    check_figure_flags(parser, flags)
    workspace = workspace_in(flags.paths, program.option_types)
    grouping = grouping_from(parser, flags, workspace.view.runs.grouping if workspace else None)
    snapshot = reading.load(program, flags.paths, flags)

    view = workspace.view if workspace else View()
    snapshot = apply_formula_flags(snapshot, flags, view.runs.formulas)
    view = replace(view, runs=replace(view.runs, formulas=()))  # They are tags of the snapshot now.
    front = workspace.front if workspace else None
    session = Session(program.readers, timing=program.timing, uses_cache=not flags.no_cache)
    request = PlotRequest(session, snapshot, flags, front, grouping, view, has_workspace=workspace is not None)
    with explaining_failure_to_write(flags.output), Progress("Writing") as progress:
        outcome = write_report(program.features, request, flags.output, progress.show)
    for problem in outcome.problems:
        warn(str(problem))
    for omission in outcome.omissions:
        warn(f"note: {omission}")
    return reading.exit_status(snapshot._replace(problems=snapshot.problems + outcome.problems), flags.strict)
