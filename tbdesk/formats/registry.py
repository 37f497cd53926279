"""Every format that tbdesk reads. The first to claim a file gets it."""

from tbdesk.features.debugger.reader import TFDBG
from tbdesk.features.jobs.reader import JOB_LOGS
from tbdesk.features.profiles.reader import MINDDATA
from tbdesk.features.traces.reader import TRACES
from tbdesk.formats.configs.format import CONFIGS
from tbdesk.formats.events.format import EVENTS
from tbdesk.formats.events.projector import PROJECTOR
from tbdesk.formats.interface import Format
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.metrics.format import METRICS

FORMATS: tuple[Format, ...] = (EVENTS, MINDDATA, TFDBG, TRACES, METRICS, JOB_LOGS, CONFIGS, PROJECTOR)


def by_name(name: str) -> Format | None:
    return next((known for known in FORMATS if known.claims_name(name)), None)


def by_content(head: bytes) -> Format | None:
    return next((known for known in FORMATS if known.claims_content(head)), None)


def by_text(head: Head) -> Format | None:
    for known in FORMATS:
        try:
            if known.claims_text and known.claims_text(head):
                return known
        except Exception:  # Its reader meets the fault again and lists it, which costs one file instead of the folder.
            return known
    return None
