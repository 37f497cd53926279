"""`tbdesk trace AFTER --against BEFORE`"""

import argparse
import json
from functools import partial

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.traces.comparison.changes import ComparisonError, TraceComparison, compare
from tbdesk.features.traces.comparison.costs import CostedTrace
from tbdesk.features.traces.comparison.reading import read_side
from tbdesk.features.traces.comparison.report import comparison_as_json, comparison_lines
from tbdesk.features.traces.console_reading import read_and_warn
from tbdesk.features.traces.files import traces_in
from tbdesk.model.text import printable


def compare_and_warn(before: list[CostedTrace], after: list[CostedTrace]) -> TraceComparison:
    try:
        comparison = compare(before, after)
    except ComparisonError as error:
        raise CommandError(str(error)) from None
    for note in comparison.notes:
        warn(f"note: {note}")
    return comparison


def print_comparison(context: CommandContext, options: argparse.Namespace) -> int:
    """Returns the exit status. Each side has a session of its own, so that one may lie inside the other."""
    sides = []
    has_problems = False
    for paths in (options.against, options.paths):
        session, snapshot = reading.load_session(context, paths, options)
        if not (files := traces_in(snapshot)):
            raise CommandError(f"found no profiler trace in {', '.join(paths)}")
        sides.append(read_side(files, partial(read_and_warn, session)))
        session.require([])
        has_problems |= bool(session.finish().problems)
    comparison = compare_and_warn(*sides)
    if options.json:
        print(json.dumps(comparison_as_json(comparison), allow_nan=False))
    else:
        print("\n".join(map(printable, comparison_lines(comparison))))
    return 1 if has_problems and options.strict else 0
