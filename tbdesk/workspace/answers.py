"""Stores the user's answers about tables in tables.json, which the window, the commands and the API share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tbdesk.model.answers import Answers, ColumnRole, ColumnRoles, TablePreview
from tbdesk.model.previews import FilePreview, MetricsChoice, MetricsPreview
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
_FILE_NAME = "tables.json"
_MAX_ENTRIES = 500
_NO_ANSWERS = Answers()


class AnswerStore:
    """Calling the store returns the current answers, in any thread. The file is read only once a table needs it."""

    def __init__(self, for_all: Answers = _NO_ANSWERS, afresh: bool = False) -> None:
        """`for_all` has the answers that apply to all files. If `afresh`, the stored answers are ignored."""
        self._for_all = for_all
        self._answers = for_all if afresh else None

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

    def take_choice(self, preview: FilePreview, choice: MetricsChoice | str) -> None:
        """Uses the columns or the pattern in this process only. `remember_choice` saves them."""
        self._answers = _with_choice(self(), preview, choice)


def remember_choice(preview: FilePreview, choice: MetricsChoice | str) -> None:
    """An empty choice removes the earlier one. Raises StoredFileError or OSError."""

    def change(stored: dict[str, Any]) -> dict[str, Any]:
        answers = _with_choice(_parsed(stored, Answers()), preview, choice)
        metrics = [{"header": header, **saved._asdict()} for header, saved in answers.metrics_by_header.items()]
        patterns = dict(list(answers.patterns_by_path.items())[-_MAX_ENTRIES:])
        return stored | {"metrics": metrics[-_MAX_ENTRIES:], "patterns": patterns}

    update_stored(config_file(_FILE_NAME), VERSION, change)


def _with_choice(answers: Answers, preview: FilePreview, choice: MetricsChoice | str) -> Answers:
    if isinstance(preview, MetricsPreview) and isinstance(choice, MetricsChoice):
        by_header = {header: saved for header, saved in answers.metrics_by_header.items() if header != preview.names}
        if choice != MetricsChoice():
            by_header[preview.names] = choice
        return answers._replace(metrics_by_header=by_header)
    by_path = {path: pattern for path, pattern in answers.patterns_by_path.items() if path != preview.path}
    if choice:
        by_path[preview.path] = str(choice)
    return answers._replace(patterns_by_path=by_path)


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
        metrics = {tuple(map(str, table["header"])): _parsed_choice(table) for table in stored.get("metrics", ())}
        patterns = {path: str(pattern) for path, pattern in stored.get("patterns", {}).items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise StoredFileError(f"{config_file(_FILE_NAME)} does not have the structure that tbdesk expects") from None
    return answers._replace(
        by_header=by_header, day_first_by_path=by_path, metrics_by_header=metrics, patterns_by_path=patterns
    )


def _parsed_choice(table: dict[str, Any]) -> MetricsChoice:
    return MetricsChoice(*(None if table.get(role) is None else str(table[role]) for role in MetricsChoice._fields))
