"""`--column` and `--dates`, which say on the command line what the window asks in a dialog."""

import argparse

from tbdesk.console.messages import CommandError, warn
from tbdesk.model.answers import ColumnRole
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot
from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.answers import AnswerStore, parse_roles, remember

_ORDERS = {"day-first": True, "month-first": False}


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables of jobs; both choices are remembered").add_argument
    purpose = f"the column for one of {', '.join(ColumnRole)}; no NAME means none"
    add("--column", action="append", default=[], type=_role, metavar="ROLE=NAME", help=purpose)
    add("--forget-columns", action="store_true", help="drop what is remembered about these tables’ columns")
    add("--dates", choices=list(_ORDERS), help="how to read a date such as 01/02/2024")


def _role(text: str) -> tuple[ColumnRole, str]:
    role, equals, name = text.partition("=")
    try:
        if not equals:
            raise ValueError(f"must be like submit=queued_at, not {text!r}")
        return next(iter(parse_roles({role: name}).items()))
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def answer_store_for(options: argparse.Namespace) -> AnswerStore:
    return AnswerStore(dict(options.column), _ORDERS.get(options.dates), afresh=options.forget_columns)


def remember_what_served(options: argparse.Namespace, snapshot: Snapshot) -> None:
    """Only a choice with which a table could be read is kept. One that fits no table is a failure."""
    if not (options.column or options.dates or options.forget_columns):
        return
    from tbdesk.formats.lines.layout import folded

    roles, has_served = dict(options.column), False
    forms = [(table.preview, table.has_rows) for table in snapshot.tables()]
    for form, was_read in forms:
        fits = bool(roles) and all(folded(form.roles.get(role, "")) == folded(name) for role, name in roles.items())
        has_served |= fits
        kept = (
            dict.fromkeys(ColumnRole, "") | dict(form.roles)
            if fits and was_read
            else {}
            if options.forget_columns
            else None
        )
        day_first = _ORDERS.get(options.dates) if form.doubtful_date and was_read else None
        try:
            if kept is not None or day_first is not None:
                remember(form, kept, day_first)
        except (StoredFileError, OSError) as error:
            warn(f"the choice could not be remembered: {reason(error)}")
            return
    if roles and not has_served:
        present = {folded(name): name for form, _ in forms for name in form.names if name}
        absent = ", ".join(repr(name) for name in roles.values() if name and folded(name) not in present)
        raise CommandError(
            f"no table has the column {absent or 'names given'}"
            + f"; there are {', '.join(list(present.values())[:40])}" * bool(present)
        )
    if has_served:
        warn("these columns are remembered for tables with the same header; --forget-columns undoes that")
