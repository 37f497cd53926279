"""What the commands that save pictures have in common."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

from tbdesk.cli.console import Failure, Progress
from tbdesk.cli.qt import explaining_missing_qt
from tbdesk.figures import picture
from tbdesk.model.problem import reason
from tbdesk.tables.files import suffix_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import Contents


def check_suffix(parser: argparse.ArgumentParser, path: str) -> None:
    if suffix_of(path) not in picture.SUFFIXES:
        parser.error(f"the picture's name must end in {', '.join(picture.SUFFIXES)}")


def within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number


def start_qt() -> None:
    """Call before importing anything else that draws."""
    with explaining_missing_qt():
        from tbdesk.ui.charts.saving import start_without_display
    try:
        start_without_display()
    except OSError as error:
        raise Failure(f"no picture can be drawn: {error}") from None


def save(contents: "Contents", options: picture.Options, path: str) -> None:
    from tbdesk.ui.charts.saving import save_picture

    try:
        with Progress("Drawing") as progress:
            save_picture(contents, options, path, progress.show)
    except picture.TooLarge as error:
        raise Failure(error) from None
    except OSError as error:
        raise Failure(f"{path} could not be written: {reason(error)}") from None
