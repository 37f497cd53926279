"""Flags and helpers for the commands that save pictures."""

import argparse
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tbdesk.charts import picture
from tbdesk.console.messages import CommandError, Progress, explaining_failure_to_write, warn
from tbdesk.console.qt import explaining_missing_qt
from tbdesk.tables.files import suffix_of

if TYPE_CHECKING:
    from tbdesk.ui.charts.saving import PictureContents


def check_suffix(parser: argparse.ArgumentParser, path: str) -> None:
    if suffix_of(path) not in picture.SUFFIXES:
        parser.error(f"the picture's name must end in {', '.join(picture.SUFFIXES)}")


def number_between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    """Returns an argparse type for numbers from `low` to `high`."""

    def number(text: str) -> float:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the picture").add_argument
    add(
        "--preset",
        choices=list(picture.PRESETS),
        type=str.lower,
        help="use the size and fonts for a paper's column, its page, or a slide",
    )
    add("--size", metavar="WxH", help="size of the whole picture, such as 1600x900 (pixels) or 3.3x2.4in")
    add("--dpi", type=number_between(int, *picture.DPI_RANGE), metavar="N", help="pixels per inch")
    font_help = "size of the tick labels; other text scales with it"
    add("--font-size", type=number_between(float, *picture.FONT_RANGE), metavar="POINTS", help=font_help)
    for name in ("title", "x-label", "y-label"):
        add(f"--{name}", metavar="TEXT", help=f"the text of the {name.replace('-', ' ')}; '' hides it")
    add(
        "--legend",
        choices=[place.value for place in picture.LegendPlace],
        type=str.lower,
        help="where the legend goes (default: below)",
    )
    columns = number_between(int, 1, picture.MAX_GRID_COLUMNS)
    add("--grid-columns", type=columns, metavar="N", help="how many charts or facets stand side by side")
    add("--captions", action=argparse.BooleanOptionalAction, help="explain lines and marks below the charts")
    add("--dark", action="store_true", help="use a dark background instead of white")


def _parse_size(text: str, dpi: int | None) -> tuple[tuple[int, int], int | None]:
    """Returns the size in pixels, which is (0, 0) for invalid text, and the dpi, which is 300 by default for inches."""
    if inches := re.fullmatch(r"([0-9]{1,4}(?:\.[0-9]+)?)[xX×]([0-9]{1,4}(?:\.[0-9]+)?)in", text):
        dpi = dpi or 300
        return (round(float(inches[1]) * dpi), round(float(inches[2]) * dpi)), dpi
    if pixels := re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text):
        return (int(pixels[1]), int(pixels[2])), dpi
    return (0, 0), dpi


def options_from(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> picture.PictureOptions:
    preset = picture.PRESETS.get(flags.preset, picture.PictureOptions())
    dpi = flags.dpi or preset.dpi
    size = preset.size
    if size and dpi and preset.dpi:  # Keep the preset's size on paper.
        size = round(size[0] * dpi / preset.dpi), round(size[1] * dpi / preset.dpi)
    if flags.size is not None:
        size, dpi = _parse_size(flags.size, dpi)
    low, high = picture.SIDE_RANGE
    if size and not all(low <= side <= high for side in size):
        parser.error(f"--size must be like 1600x900 or 3.3x2.4in, each side from {low} to {high} pixels")
    return picture.PictureOptions(
        size=size,
        dpi=dpi,
        dark=flags.dark,
        title=preset.title if flags.title is None else flags.title,
        x_label=flags.x_label,
        y_label=flags.y_label,
        points=flags.font_size or preset.points,
        legend=picture.LegendPlace(flags.legend or preset.legend),
        has_captions=preset.has_captions if flags.captions is None else flags.captions,
        explains_marks=flags.captions is not False,
        max_inches=preset.max_inches if flags.size is None else 0,
        keeps_typed_title=preset.keeps_typed_title and flags.title is None,
        columns=flags.grid_columns or 0,
    )


def start_qt() -> None:
    """Call before importing anything else that draws."""
    with explaining_missing_qt():
        from tbdesk.ui.charts.saving import start_without_display
    try:
        start_without_display()
    except OSError as error:
        raise CommandError(f"cannot draw pictures: {error}") from None


def save(contents: "PictureContents", options: picture.PictureOptions, path: str) -> None:
    from tbdesk.ui.charts.saving import save_picture

    try:
        with explaining_failure_to_write(path), Progress("Drawing") as progress:
            layout = save_picture(contents, options, path, progress.show)
    except picture.PictureTooLarge as error:
        raise CommandError(error) from None
    if options.max_inches and options.size and layout.pixels[1] > options.size[1]:
        inches = layout.pixels[1] / layout.dpi
        warn(f"the picture is {inches:.1f} inches high, so that its text can be read; --size sets a fixed size")
    if options.points and layout.points < min(
        options.points * 0.99, max(options.points * 0.4, picture.MIN_READABLE_POINTS)
    ):
        warn(f"the text shrinks to {layout.points:.1f} pt to fit; choose fewer charts with --tags, or a larger --size")
