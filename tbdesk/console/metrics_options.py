"""The flags that say how tables of metrics and printed logs are read."""

import argparse

from tbdesk.console.messages import CommandError, warn
from tbdesk.model.answers import Answers
from tbdesk.model.patterns import PatternError, checked_line_pattern
from tbdesk.model.previews import MetricsChoice, MetricsPreview, missing_column
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot
from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.answers import AnswerStore, remember_choice


def add_metrics_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables of metrics and printed logs (chosen columns are remembered)").add_argument
    add("--step-column", metavar="NAME", help="the column that holds the step; '' uses the row number")
    add("--run-column", metavar="NAME", help="the column that tells runs apart; '' makes one run")
    add("--time-column", metavar="NAME", help="the column that holds the clock time; '' for none")
    add(
        "--pattern",
        type=_line_pattern,
        default="",
        metavar="REGEX",
        help="read printed lines with a pattern such as 'step (?P<step>\\d+) loss (?P<loss>\\S+)'",
    )


def _line_pattern(text: str) -> str:
    try:
        return checked_line_pattern(text)
    except PatternError as error:
        raise argparse.ArgumentTypeError(error) from None


def metrics_choice_from(options: argparse.Namespace) -> MetricsChoice:
    return MetricsChoice(options.step_column, options.run_column, options.time_column)


def remember_metrics_choice(options: argparse.Namespace, snapshot: Snapshot) -> None:
    """Raises CommandError if a flag names a column that no table of metrics has."""
    given = metrics_choice_from(options)
    if given == MetricsChoice() and not options.forget_columns:
        return
    previews = {preview.names: preview for preview in snapshot.previews if isinstance(preview, MetricsPreview)}
    if message := missing_column(given, list(previews)):
        raise CommandError(message)
    stored = Answers() if options.forget_columns else AnswerStore()()
    try:
        for names, preview in previews.items():
            remember_choice(preview, stored._replace(metrics=given).metrics_choice_for(names))
    except (StoredFileError, OSError) as error:
        warn(f"the choice could not be remembered: {reason(error)}")
        return
    if given != MetricsChoice():
        warn("these columns are remembered for tables with the same header; --forget-columns undoes that")
