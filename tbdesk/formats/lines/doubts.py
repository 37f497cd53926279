"""Asks the user whether a table's ambiguous dates have the day or the month first."""

from tbdesk.formats.lines.parser import quoted
from tbdesk.model.answers import TablePreview, UnreadFile


def date_question(preview: TablePreview, date: str, problems: list[str]) -> UnreadFile:
    message = (
        f"a date such as {quoted(date)} may have the day or the month first; "
        "choose with Edit › Preview a File, or --dates day-first or --dates month-first"
    )
    problems.append(message)
    return UnreadFile(preview.path, message, preview._replace(date_to_confirm=date))
