"""`--exclude` and `--join`."""

import argparse

from tbdesk.model.scope import Scope


def _join_pattern(text: str) -> str:
    try:
        return Scope(join=(text,)).join[0]
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_scope(parser: argparse.ArgumentParser, joins: bool) -> None:
    add = parser.add_argument
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these folders or files")
    if joins:
        purpose = "the launches that it matches are one run: version_, or '(.*)/runs/'"
        add("--join", action="append", default=[], type=_join_pattern, metavar="REGEX", help=purpose)


def widened(scope: Scope, options: argparse.Namespace | None) -> Scope:
    return scope.plus(Scope(tuple(getattr(options, "exclude", ())), tuple(getattr(options, "join", ()))))
