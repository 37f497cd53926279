"""`tbdesk [PATH ...]`"""

import argparse
import builtins
import gc
import importlib
import os
import sys
from collections.abc import Mapping, Sequence

from tbdesk import __version__, kernel
from tbdesk.cli import main
from tbdesk.cli.program import Program
from tbdesk.console.load_rules import add_load_rules, add_no_cache, with_flags
from tbdesk.console.messages import CommandError
from tbdesk.console.qt import WINDOW_SYSTEM_STARTED, explaining_missing_qt, has_display
from tbdesk.model.load_rules import LoadRules

_NO_DISPLAY_HINT = """These commands work without one:
  tbdesk plot PATH -o charts.png
  tbdesk export PATH -o scalars.csv
  tbdesk info PATH"""


def run(arguments: Sequence[str], program: Program) -> int:
    commands = "\n".join(f"  {name:9}{command.purpose}" for name, command in program.commands.items())
    parser = argparse.ArgumentParser(
        "tbdesk",
        usage="tbdesk [PATH ...] [--logdir PATH]\n       tbdesk COMMAND [--help]",
        description="A desktop workbench for machine-learning logs.",
        epilog=f"commands:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a folder, file, archive, URL or workspace")
    parser.add_argument(
        "--logdir",
        action="append",
        default=[],
        metavar="PATH",
        help="the same as PATH, for those who are used to TensorBoard",
    )
    parser.add_argument("--version", action="version", version=f"tbdesk {__version__} ({kernel.describe()})")
    parser.add_argument(
        "--reuse-window",
        action="store_true",
        help="if a tbdesk window is open, let it show the paths instead of a new one",
    )
    add_no_cache(parser)
    add_load_rules(parser, can_join=True)
    options = parser.parse_intermixed_args(arguments)
    paths, rules = options.paths + options.logdir, with_flags(LoadRules(), options)
    # An open window has its own rules and cache, so it could not obey these flags.
    if options.reuse_window and paths and rules == LoadRules() and not options.no_cache:
        from tbdesk.app.handover import hand_over
        from tbdesk.storage.locations import absolute

        if hand_over(list(map(absolute, paths))):
            return 0
    return open_window(paths, rules=rules, uses_cache=not options.no_cache)


def open_window(
    paths: list[str],
    demo: bool = False,
    rules: LoadRules | None = None,
    options: Mapping[str, object] = {},
    uses_cache: bool = True,
) -> int:
    if not has_display():
        print(f"tbdesk: there is no display to open a window on. {_NO_DISPLAY_HINT}", file=sys.stderr)
        return 1
    start_window_system()
    from tbdesk.app.application import run_window

    return run_window(paths, demo, rules, options, uses_cache)


def start_window_system(alternatives: str = _NO_DISPLAY_HINT) -> None:
    gc.disable()  # Importing makes many objects and no garbage.
    try:
        with explaining_missing_qt():
            _import_qt_without_its_import_hook()
            from tbdesk.app.application import start
        start(alternatives)
    finally:
        gc.enable()


def _import_qt_without_its_import_hook() -> None:
    """The hook serves `from __feature__ import`. It reads the source of every later module, which takes 60 ms."""
    plain_import = builtins.__import__
    importlib.import_module("PySide6")
    builtins.__import__ = plain_import


def run_for_python() -> None:
    """The process of `tbdesk.show`. Its parent reads its output only until Qt has started."""
    try:
        start_window_system(alternatives="")
    except CommandError as error:
        sys.exit(str(error))
    print(WINDOW_SYSTEM_STARTED, flush=True)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    main()
