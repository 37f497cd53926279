"""`--exclude` and `--join`."""

import argparse
import os

from tbdesk.model.load_rules import LoadRules
from tbdesk.storage.locations import with_slashes


def _join_pattern(text: str) -> str:
    try:
        return LoadRules(join=(text,)).join[0]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_load_rules(parser: argparse.ArgumentParser, can_join: bool) -> None:
    add = parser.add_argument
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="GLOB",
        help="leave out the folders and files that match, such as 'old*'",
    )
    if can_join:
        help_text = "join the parts of a restarted training into one run; such as version_ or '(.*)/runs/'"
        add("--join", action="append", default=[], type=_join_pattern, metavar="REGEX", help=help_text)


def _relative_globs(sources: list[str], glob: str) -> list[str]:
    """Returns the glob relative to each source that it begins with, as it does when a shell has completed it."""
    glob = os.path.normpath(glob)
    prefixes = (os.path.join(os.path.normpath(source), "") for source in sources)
    return [glob.removeprefix(prefix) for prefix in prefixes if glob.startswith(prefix)]


def with_flags(rules: LoadRules, options: argparse.Namespace | None) -> LoadRules:
    """Returns the rules with `--exclude` and `--join` added."""
    sources = [*getattr(options, "paths", ()), *getattr(options, "logdir", ())]
    globs: list[str] = []
    for glob in getattr(options, "exclude", ()):
        globs += map(with_slashes, [glob, *_relative_globs(sources, glob)])
    return rules.plus(LoadRules(tuple(globs), tuple(getattr(options, "join", ()))))


def add_no_cache(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-cache", action="store_true", help="do not use the disk cache that makes large logs open faster"
    )
