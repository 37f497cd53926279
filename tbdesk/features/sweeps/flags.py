"""`--result` and `--best`, for `plot` and `table`."""

import argparse
from collections.abc import Collection, Sequence

from tbdesk.console.messages import CommandError
from tbdesk.features.sweeps.goals import Goal
from tbdesk.features.sweeps.result_names import result_from
from tbdesk.model.metrics import Metric


def add_best_flag(section: argparse._ActionsContainer) -> None:
    help_text = "which value is best, for one result or for all; by default, it is guessed from the tag"
    section.add_argument(
        "--best", action="append", default=[], type=goal_choice, metavar="[RESULT=]low|high", help=help_text
    )


def goal_choice(text: str) -> tuple[str, Goal]:
    """Returns the result, which is "" for all results, and its goal."""
    result, _, word = text.rpartition("=")
    try:
        return result.strip(), Goal(word.strip().lower())
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be low or high, or like val/score=low, not {text!r}") from None


def checked_result(text: str, tags: Collection[str], flag: str = "--result") -> Metric:
    try:
        return result_from(text, tags)
    except ValueError as error:
        raise CommandError(f"{flag}: {error}") from None


def chosen_goals(
    choices: Sequence[tuple[str, Goal]], results: Sequence[Metric], tags: Collection[str]
) -> dict[str, Goal]:
    """Returns the goals by tag. A choice for one result overrides that for all."""
    general = {result.tag: goal for text, goal in choices if not text for result in results}
    return general | {checked_result(text, tags, "--best").tag: goal for text, goal in choices if text}
