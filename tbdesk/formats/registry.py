"""Every format that tbdesk reads. The first to claim a file gets it."""

from tbdesk.formats.events.format import EVENTS
from tbdesk.formats.interface import Format
from tbdesk.formats.minddata.format import MINDDATA

FORMATS: tuple[Format, ...] = (EVENTS, MINDDATA)


def by_name(name: str) -> Format | None:
    return next((known for known in FORMATS if known.claims_name(name)), None)


def by_content(head: bytes) -> Format | None:
    return next((known for known in FORMATS if known.claims_content(head)), None)
