"""`tbdesk demo`"""

import argparse
from collections.abc import Sequence

from tbdesk.cli.program import Program


def run(arguments: Sequence[str], program: Program) -> int:
    parser = argparse.ArgumentParser(
        "tbdesk demo", description="Generate logs of every main kind, and open them.", allow_abbrev=False
    )
    parser.add_argument("--out", metavar="DIR", help="write the logs to this folder, and open no window")
    options = parser.parse_args(arguments)
    if options.out is None:
        from tbdesk.cli.window import open_window

        return open_window([], demo=True)
    from tbdesk.demo import write_demo

    write_demo(options.out)
    return 0
