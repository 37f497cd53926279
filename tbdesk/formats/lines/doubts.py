"""The question that a table of ambiguous dates puts."""

from tbdesk.formats.lines.parser import quoted
from tbdesk.model.answers import Form
from tbdesk.model.jobs import Unread


def date_question(form: Form, date: str, troubles: list[str]) -> Unread:
    troubles.append(
        f"a date such as {quoted(date)} may have the day or the month first; "
        "choose with Edit › Map Columns, or --dates day-first or --dates month-first"
    )
    return Unread(form.path, troubles[-1], form._replace(doubtful_date=date))
