"""`--exclude` and `--join`."""

import argparse
import os

from tbdesk.model.load_rules import LoadRules


def _join_pattern(text: str) -> str:
    try:
        return LoadRules(join=(text,)).join[0]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_scope(parser: argparse.ArgumentParser, joins: bool) -> None:
    add = parser.add_argument
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these folders or files")
    if joins:
        purpose = "the launches that it matches are one run: version_, or '(.*)/runs/'"
        add("--join", action="append", default=[], type=_join_pattern, metavar="REGEX", help=purpose)


def _below(sources: list[str], glob: str) -> list[str]:
    """A path as a shell completes it begins with its source's, which a scope's globs leave out."""
    starts = (os.path.join(os.path.normpath(source), "") for source in sources)
    return [os.path.normpath(glob)[len(start) :] for start in starts if os.path.normpath(glob).startswith(start)]


def widened(scope: LoadRules, options: argparse.Namespace | None) -> LoadRules:
    sources = [*getattr(options, "paths", ()), *getattr(options, "logdir", ())]
    globs = (own for glob in getattr(options, "exclude", ()) for own in (glob, *_below(sources, glob)))
    return scope.plus(LoadRules(tuple(globs), tuple(getattr(options, "join", ()))))
