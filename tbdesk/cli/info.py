"""`tbdesk info`"""

import json
from collections.abc import Sequence
from typing import Any

from tbdesk.cli.program import Program
from tbdesk.console import reading
from tbdesk.feature_spec import Feature
from tbdesk.formats.events import page_memory
from tbdesk.model.problem import shown_path
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable

_PAGE_MEMORY = 8 << 20  # Counting needs only the summaries, and memory that is reused costs no page faults.


def run(arguments: Sequence[str], program: Program) -> int:
    description = "Load logs as the window does, and list their contents and any problems."
    parser = reading.parser_for("info", description, reads_tables=True)
    parser.add_argument("--json", action="store_true", help="print every run and tag as one JSON object")
    options = parser.parse_intermixed_args(arguments)
    with page_memory.using_limit(_PAGE_MEMORY):
        snapshot = reading.load(program, options.paths, options)
    if options.json:
        print(json.dumps(as_json(snapshot, program.features), allow_nan=False))
    elif paragraphs := _paragraphs(snapshot, program.features):
        print("\n\n".join(paragraphs))
    return reading.exit_status(snapshot, options.strict)


def as_json(snapshot: Snapshot, features: Sequence[Feature]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for info in (feature.info for feature in features if feature.info):
        result |= info.as_json(snapshot) if snapshot.has(info.kind) else {key: {} for key in info.json_keys}
    result["problems"] = [
        {"path": encodable(shown_path(problem.path)), "message": problem.message, "offset": problem.offset}
        for problem in snapshot.problems
    ]
    result["notes"] = [{"path": encodable(shown_path(note.path)), "message": note.message} for note in snapshot.notes]
    return result


def _paragraphs(snapshot: Snapshot, features: Sequence[Feature]) -> list[str]:
    infos = (feature.info for feature in features if feature.info and snapshot.has(feature.info.kind))
    return ["\n".join(lines) for info in infos for lines in info.as_text(snapshot) if lines]
