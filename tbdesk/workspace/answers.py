"""Stores the user's answers about tables in tables.json, which the window, the commands and the API share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tbdesk.model.answers import Answers, ColumnRole, ColumnRoles, TablePreview
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
_FILE_NAME = "tables.json"
_MAX_ENTRIES = 500


class AnswerStore:
    """Calling the store returns the current answers, in any thread. The file is read only once a table needs it."""

    def __init__(self, roles: ColumnRoles | None = None, day_first: bool | None = None, afresh: bool = False) -> None:
        """`roles` and `day_first` apply to all tables. If `afresh`, the stored answers are ignored."""
        self._for_all = Answers(roles=roles or {}, day_first=day_first)
        self._answers = self._for_all if afresh else None

    def __call__(self) -> Answers:
        if (answers := self._answers) is None:
            answers = self._for_all
            with suppress(StoredFileError):  # The user is asked again, and is told if the answer cannot be saved.
                answers = _parsed(read_stored(config_file(_FILE_NAME), VERSION), answers)
            self._answers = answers
        return answers

    def take(self, preview: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> None:
        """Uses the answer in this process only. `remember` saves it."""
        self._answers = _with_answer(self(), preview, roles, day_first)


def remember(preview: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> None:
    """Adds an answer to the file, keeping what other processes have saved. Raises StoredFileError or OSError."""

    def change(stored: dict[str, Any]) -> dict[str, Any]:
        answers = _with_answer(_parsed(stored, Answers()), preview, roles, day_first)
        tables = [{"header": header, "roles": saved} for header, saved in answers.by_header.items()]
        dates = dict(list(answers.day_first_by_path.items())[-_MAX_ENTRIES:])
        return stored | {"tables": tables[-_MAX_ENTRIES:], "day_first": dates}

    update_stored(config_file(_FILE_NAME), VERSION, change)


def parse_roles(columns: Mapping[str, str]) -> dict[ColumnRole, str]:
    """Raises ValueError."""
    for role in columns:
        if role.lower() not in list(ColumnRole):
            raise ValueError(f"{role!r} is not a valid column role; the roles are {', '.join(ColumnRole)}")
    return {ColumnRole(role.lower()): name for role, name in columns.items()}


def _with_answer(answers: Answers, preview: TablePreview, roles: ColumnRoles | None, day_first: bool | None) -> Answers:
    """Empty `roles` remove the earlier roles for this header. None keeps them."""
    if roles is not None:
        by_header = {header: saved for header, saved in answers.by_header.items() if header != preview.names}
        if roles:
            by_header[preview.names] = dict(roles)
        answers = answers._replace(by_header=by_header)
    if day_first is not None:
        answers = answers._replace(day_first_by_path={**answers.day_first_by_path, preview.path: day_first})
    return answers


def _parsed(stored: dict[str, Any], answers: Answers) -> Answers:
    try:
        by_header = {
            tuple(map(str, table["header"])): parse_roles({role: str(name) for role, name in table["roles"].items()})
            for table in stored.get("tables", ())
        }
        by_path = {path: bool(day_first) for path, day_first in stored.get("day_first", {}).items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise StoredFileError(f"{config_file(_FILE_NAME)} does not have the structure that tbdesk expects") from None
    return answers._replace(by_header=by_header, day_first_by_path=by_path)
