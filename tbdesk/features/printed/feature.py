"""Printed logs: their reader, and the Log panel. Their curves are those of ordinary runs."""

from typing import TYPE_CHECKING

from tbdesk.feature_spec import Feature, InfoSpec, PanelSpec, lazy_in

if TYPE_CHECKING:
    from tbdesk.model.snapshot import Snapshot

_lazy = lazy_in("tbdesk.features.printed")


def _has_printed_logs(snapshot: "Snapshot") -> bool:
    from tbdesk.formats.printed.extras import printed_files

    return any(run.extras and printed_files(run) for run in snapshot.runs)


def _comes_to_front(snapshot: "Snapshot") -> bool:
    """A log that crashed before its first step has nothing else to show."""
    return _has_printed_logs(snapshot) and not snapshot.loading and not any(run.holds_data for run in snapshot.runs)


FEATURE = Feature(
    "printed",
    readers=(_lazy("reader:PrintedReader"),),
    panels=(PanelSpec("log", "Log", _lazy("ui.panel:LogPanel"), _has_printed_logs, _comes_to_front),),
    info=InfoSpec("runs", ("failures",), _lazy("info:as_json"), _lazy("info:as_text")),
)
