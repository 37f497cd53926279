"""Remembers what the user said about tables, in tables.json, for the window, the commands and the API alike."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tbdesk.model.answers import Answers, ColumnRole, ColumnRoles, TablePreview
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
_NAME = "tables.json"
_MOST_KEPT = 500


class AnswerStore:
    """Call it, from any thread, for the answers in force. The file is not read before a table is met."""

    def __init__(self, roles: ColumnRoles | None = None, day_first: bool | None = None, afresh: bool = False) -> None:
        self._for_all = Answers(roles=roles or {}, day_first=day_first)
        self._answers = self._for_all if afresh else None

    def __call__(self) -> Answers:
        if (answers := self._answers) is None:
            answers = self._for_all
            with suppress(StoredFileError):  # The user is asked again, and hears of it when that cannot be kept.
                answers = _parsed(read_stored(config_file(_NAME), VERSION), answers)
            self._answers = answers
        return answers

    def take(self, form: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> None:
        """For this process only; see `remember`."""
        self._answers = _with(self(), form, roles, day_first)


def remember(form: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> None:
    """Adds to what is stored now, which another process may have changed. Raises StoredFileError or OSError."""

    def change(stored: dict[str, Any]) -> dict[str, Any]:
        answers = _with(_parsed(stored, Answers()), form, roles, day_first)
        tables = [{"header": header, "roles": own} for header, own in answers.by_header.items()]
        dates = dict(list(answers.day_first_by_path.items())[-_MOST_KEPT:])
        return stored | {"tables": tables[-_MOST_KEPT:], "day_first": dates}

    update_stored(config_file(_NAME), VERSION, change)


def parse_roles(columns: Mapping[str, str]) -> dict[ColumnRole, str]:
    """Raises ValueError."""
    for role in columns:
        if role.lower() not in list(ColumnRole):
            raise ValueError(f"{role!r} is no role; the roles are {', '.join(ColumnRole)}")
    return {ColumnRole(role.lower()): name for role, name in columns.items()}


def _with(answers: Answers, form: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> Answers:
    """Empty `roles` forget the earlier ones; None leaves them."""
    if roles is not None:
        others = {header: own for header, own in answers.by_header.items() if header != form.names}
        answers = answers._replace(by_header=others | ({form.names: dict(roles)} if roles else {}))
    if day_first is not None:
        answers = answers._replace(day_first_by_path={**answers.day_first_by_path, form.path: day_first})
    return answers


def _parsed(stored: dict[str, Any], answers: Answers) -> Answers:
    try:
        by_header = {
            tuple(map(str, table["header"])): parse_roles({role: str(name) for role, name in table["roles"].items()})
            for table in stored.get("tables", ())
        }
        by_path = {path: bool(day_first) for path, day_first in stored.get("day_first", {}).items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise StoredFileError(f"{config_file(_NAME)} is not laid out as tbdesk writes it") from None
    return answers._replace(by_header=by_header, day_first_by_path=by_path)
