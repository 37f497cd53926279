"""What `tbdesk info` says about the errors with which printed logs end."""

from typing import Any

from tbdesk.formats.printed.extras import Failure, failure_of, printed_files
from tbdesk.model.problem import shown_path
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable, printable


def _failures(snapshot: Snapshot) -> list[tuple[Run, str, Failure]]:
    return [
        (run, next(file.path for file in printed_files(run) if file.failure is failure), failure)
        for run in snapshot.runs
        if (failure := failure_of(run))
    ]


def as_json(snapshot: Snapshot) -> dict[str, Any]:
    failures = {
        run.name: {"cause": failure.cause, "message": failure.message, "path": encodable(shown_path(path))}
        for run, path, failure in _failures(snapshot)
    }
    return {"failures": failures}


def as_text(snapshot: Snapshot) -> list[list[str]]:
    return [
        [
            printable(f"The log of {run.label} ends early ({failure.cause}): {failure.message}")
            for run, _, failure in _failures(snapshot)
        ]
    ]
