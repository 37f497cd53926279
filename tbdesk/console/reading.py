"""The arguments, loading and exit status that all commands that read logs share."""

import argparse
import gc
from collections.abc import Callable, Iterable

from tbdesk.console.context import CommandContext
from tbdesk.console.load_rules import add_load_rules, add_no_cache, with_flags
from tbdesk.console.messages import CommandError, Progress, warn
from tbdesk.console.metrics_options import add_metrics_options, remember_metrics_choice
from tbdesk.console.table_options import add_table_options, answer_store_for, remember_used_answers
from tbdesk.loading.explaining import describe_formats, explain_no_logs
from tbdesk.loading.session import Session
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.patterns import PatternError, SafePattern
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Snapshot

_MAX_NOTES = 20
_COMMANDS_FOR_RUNS = ("info", "export", "plot", "table", "report")


def parser_for(command: str, description: str, reads_tables: bool = False) -> argparse.ArgumentParser:
    # No abbreviations: a flag added later would break the scripts that used them.
    parser = argparse.ArgumentParser(f"tbdesk {command}", description=description, allow_abbrev=False)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a folder, file, archive, URL or workspace")
    parser.add_argument("--connect", action="store_true", help="open a workspace's remote logs without asking")
    parser.add_argument("--strict", action="store_true", help="exit with status 1 if anything could not be read")
    add_no_cache(parser)
    add_load_rules(parser, can_join=command in _COMMANDS_FOR_RUNS)
    parser.set_defaults(column=[], dates=None, forget_columns=False)
    parser.set_defaults(step_column=None, run_column=None, time_column=None, pattern="")
    if command in _COMMANDS_FOR_RUNS:
        help_text = "merge each subfolder that add_hparams wrote into its run, as the window does"
        parser.add_argument("--merge-hparam-runs", action="store_true", help=help_text)
        add_metrics_options(parser)
    if reads_tables or command == "export":
        add_table_options(parser)
    return parser


def add_filters(parser: argparse.ArgumentParser) -> None:
    for kind in ("runs", "tags"):
        parser.add_argument(f"--{kind}", type=pattern, metavar="REGEX", help=f"use only {kind} whose names match")


def pattern(text: str) -> SafePattern:
    try:
        return SafePattern(text)
    except PatternError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def load(context: CommandContext, paths: list[str], options: argparse.Namespace | None = None) -> Snapshot:
    """Reads everything, and prints the problems."""
    return load_session(context, paths, options)[1]


def load_session(
    context: CommandContext,
    paths: list[str],
    options: argparse.Namespace | None = None,
    prepare: Callable[[Session, Callable[[int, int], None]], None] | None = None,
) -> tuple[Session, Snapshot]:
    """Like `load`, but also returns the session, so that the command can read more files on demand.

    `prepare` gets the session first, with a function that shows progress.
    """
    rules = LoadRules()
    if any(path.lower().endswith(".tbdesk") for path in paths):
        # Imported here, so that commands without a workspace start faster.
        from tbdesk.console.workspaces import ask_before_connecting, workspace_in

        if workspace := workspace_in(paths, context.option_types):
            if not getattr(options, "connect", False):
                ask_before_connecting(workspace, paths)
            paths = list(workspace.sources)
            rules = workspace.view.scope
    session = Session(
        context.readers,
        get_answers=answer_store_for(options) if options else Answers,
        timing=context.timing,
        merge_hparam_runs=getattr(options, "merge_hparam_runs", False),
        uses_cache=not getattr(options, "no_cache", False),
    )
    session.set_load_rules(with_flags(rules, options))
    session.open(paths)
    gc.disable()  # Loading makes many objects and no garbage.
    try:
        with Progress("Reading") as progress:
            if prepare:
                prepare(session, progress.show)
            snapshot = session.finish(progress.show)
    finally:
        gc.freeze()
        gc.enable()
    for problem in snapshot.problems:
        warn(str(problem))
    for note in snapshot.notes[:_MAX_NOTES]:
        warn(f"note: {note}")
    if len(snapshot.notes) > _MAX_NOTES:
        warn(f"note: there are {len(snapshot.notes) - _MAX_NOTES:,} more notes; `tbdesk info --json` lists them all")
    empty = [source for source in snapshot.sources if not source.search_stats.logs and any(source.search_stats)]
    for source in empty:
        for line in explain_no_logs(source):
            warn(line)
    if empty:
        warn(describe_formats(context.readers))
    if getattr(options, "join", None) and all(len(run.members) < 2 for run in snapshot.runs):
        warn("--join found no runs to join")
    if options:
        remember_used_answers(options, snapshot)
        remember_metrics_choice(options, snapshot)
    return session, snapshot


def with_later_problems(snapshot: Snapshot, problems: Iterable[Problem]) -> Snapshot:
    """Adds and prints the problems of data that was read after the loading."""
    extended = snapshot.with_problems(problems)
    for problem in extended.problems[len(snapshot.problems) :]:
        warn(str(problem))
    return extended


def exit_status(snapshot: Snapshot, strict: bool) -> int:
    datasets = [dataset for source in snapshot.sources for dataset in source.datasets]
    # An empty log counts as read, unless a problem may be the reason why it is empty.
    was_read = any(dataset.holds_data for dataset in datasets) or bool(datasets and not snapshot.problems)
    return 0 if was_read and not (strict and snapshot.problems) else 1


def no_scalars(snapshot: Snapshot) -> CommandError:
    if any(run.points for run in snapshot.runs):
        return CommandError("no scalars match --runs and --tags; `tbdesk info` lists the names")
    return CommandError("found no scalars")
