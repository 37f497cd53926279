"""`--column` and `--dates`, which say on the command line what the window asks in a dialog."""

import argparse

from tbdesk.cli.console import warn
from tbdesk.model.answers import Role
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.answers import Adviser, parse_roles, remember
from tbdesk.workspace.stored import Unusable

_ORDERS = {"day-first": True, "month-first": False}


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables of jobs; both choices are remembered").add_argument
    purpose = f"the column for one of {', '.join(Role)}; no NAME means none"
    add("--column", action="append", default=[], type=_role, metavar="ROLE=NAME", help=purpose)
    add("--dates", choices=list(_ORDERS), help="how to read a date such as 01/02/2024")


def _role(text: str) -> tuple[Role, str]:
    role, equals, name = text.partition("=")
    try:
        if not equals:
            raise ValueError(f"must be like submit=queued_at, not {text!r}")
        return next(iter(parse_roles({role: name}).items()))
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def adviser_for(options: argparse.Namespace) -> Adviser:
    return Adviser(dict(options.column), _ORDERS.get(options.dates))


def remember_what_served(options: argparse.Namespace, snapshot: Snapshot) -> None:
    """Only a choice with which a table could be read is kept."""
    if not (options.column or options.dates):
        return
    from tbdesk.analysis.policies import named
    from tbdesk.formats.lines.layout import folded
    from tbdesk.model.jobs import GpuLog, JobLog

    roles, has_served = dict(options.column), False
    logs: list[JobLog | GpuLog] = [log for _, log in named(snapshot, JobLog)]
    for log in logs + [log for _, log in named(snapshot, GpuLog)]:
        if not (form := log.form) or not len(log):
            continue
        applies = bool(roles) and all(folded(form.roles.get(role, "")) == folded(name) for role, name in roles.items())
        day_first = _ORDERS.get(options.dates) if form.doubtful_date else None
        has_served |= applies
        try:
            if applies or day_first is not None:
                remember(form, dict.fromkeys(Role, "") | dict(form.roles) if applies else None, day_first)
        except (Unusable, OSError) as error:
            warn(f"the choice could not be remembered: {reason(error)}")
            return
    if roles and not has_served:
        warn("--column had no effect: no table with all those columns could be read")
