"""The question that a table of ambiguous dates puts."""

from tbdesk.formats.lines.parser import quoted
from tbdesk.model.answers import TablePreview, UnreadFile


def date_question(form: TablePreview, date: str, troubles: list[str]) -> UnreadFile:
    troubles.append(
        f"a date such as {quoted(date)} may have the day or the month first; "
        "choose with Edit › Map Columns, or --dates day-first or --dates month-first"
    )
    return UnreadFile(form.path, troubles[-1], form._replace(doubtful_date=date))
