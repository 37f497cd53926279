"""`--column` and `--dates`, which answer the questions that the window asks in a dialog."""

import argparse

from tbdesk.console.messages import CommandError, warn
from tbdesk.console.metrics_options import metrics_choice_from
from tbdesk.model.answers import Answers, ColumnRole
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot
from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.answers import AnswerStore, parse_roles, remember

_ORDERS = {"day-first": True, "month-first": False}


def add_table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("tables of jobs (--column and --dates are remembered)").add_argument
    help_text = f"the column that has this role ({', '.join(ColumnRole)}); an empty NAME means no column"
    add("--column", action="append", default=[], type=_parse_column, metavar="ROLE=NAME", help=help_text)
    add("--forget-columns", action="store_true", help="forget the remembered columns of these tables")
    add("--dates", choices=list(_ORDERS), help="how to read a date such as 01/02/2024")


def _parse_column(text: str) -> tuple[ColumnRole, str]:
    role, equals, name = text.partition("=")
    try:
        if not equals:
            raise ValueError(f"must be like submit=queued_at, not {text!r}")
        [role_and_name] = parse_roles({role: name}).items()
        return role_and_name
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def answer_store_for(options: argparse.Namespace) -> AnswerStore:
    answers = Answers(
        roles=dict(options.column),
        day_first=_ORDERS.get(options.dates),
        metrics=metrics_choice_from(options),
        pattern=options.pattern,
    )
    return AnswerStore(answers, afresh=options.forget_columns)


def remember_used_answers(options: argparse.Namespace, snapshot: Snapshot) -> None:
    """Stores only the answers with which a table could be read. Raises CommandError if `--column` fits no table."""
    if not (options.column or options.dates or options.forget_columns):
        return
    from tbdesk.formats.lines.layout import folded

    roles = dict(options.column)
    fits_any_table = False
    tables = list(snapshot.tables())
    for table in tables:
        preview = table.preview
        fits = bool(roles) and all(folded(preview.roles.get(role, "")) == folded(name) for role, name in roles.items())
        if fits:
            fits_any_table = True
        roles_to_store = None
        if fits and table.has_rows:
            roles_to_store = dict.fromkeys(ColumnRole, "") | dict(preview.roles)
        elif options.forget_columns:
            roles_to_store = {}
        day_first = _ORDERS.get(options.dates) if preview.date_to_confirm and table.has_rows else None
        try:
            if roles_to_store is not None or day_first is not None:
                remember(preview, roles_to_store, day_first)
        except (StoredFileError, OSError) as error:
            warn(f"the choice could not be remembered: {reason(error)}")
            return
    if roles and not fits_any_table:
        present = {folded(name): name for table in tables for name in table.preview.names if name}
        absent = ", ".join(repr(name) for name in roles.values() if name and folded(name) not in present)
        message = f"no table has the column {absent}" if absent else "no table has all the given columns"
        if present:
            message += f"; the columns are {', '.join(list(present.values())[:40])}"
        raise CommandError(message)
    if fits_any_table:
        warn("these columns are remembered for tables with the same header; --forget-columns undoes that")
