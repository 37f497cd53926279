"""`tbdesk plot`"""

from collections.abc import Sequence

from tbdesk.cli.program import Program
from tbdesk.console import pictures, reading
from tbdesk.console.plot_command import PlotCommand, add_plot_flags
from tbdesk.console.workspaces import workspace_in
from tbdesk.feature_spec import plotters_of


def run(arguments: Sequence[str], program: Program) -> int:
    plotters = plotters_of(program.features)
    parser = reading.parser_for("plot", "Save a panel's charts as one picture, as the window would.", reads_tables=True)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .png, .svg or .pdf file")
    add_plot_flags(parser, plotters)
    flags = parser.parse_intermixed_args(arguments)
    pictures.check_suffix(parser, flags.output)
    command = PlotCommand(parser, plotters, flags)
    workspace = workspace_in(flags.paths, program.option_types)
    session, snapshot = reading.load_session(program, flags.paths, flags)
    command.save(session, snapshot, workspace, flags.output)
    snapshot = reading.with_later_problems(snapshot, (problem for plotter in plotters for problem in plotter.problems))
    return reading.exit_status(snapshot, flags.strict)
