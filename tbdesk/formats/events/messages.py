"""The message classes of event files, for writing. They serialise to the same bytes as TensorBoard's."""

from typing import Any

from tbdesk.formats.events import schema
from tbdesk.formats.messages import build_messages

_classes = build_messages("tbdesk", schema.EVENTS, schema.EVENT_ENUMS)

Event: Any = _classes["Event"]
Summary: Any = _classes["Summary"]

for _class in (Event, Summary):
    _class.__module__ = __name__  # Pickle looks for the class in this module.
