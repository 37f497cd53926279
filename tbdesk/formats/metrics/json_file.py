"""Reads a table of metrics that is one JSON array or object. Such a file is written all at once."""

import json
from typing import Any

from tbdesk.formats.configs.flattening import flattened
from tbdesk.formats.lines.parser import StartOver
from tbdesk.formats.lines.source import TextSource
from tbdesk.formats.metrics import documents
from tbdesk.formats.metrics.json_rows import JsonBatch
from tbdesk.formats.metrics.reading import TableReading
from tbdesk.formats.text import lines_as_utf8
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import json_fault
from tbdesk.model.run import HParams
from tbdesk.storage import headroom, volumes

MAX_SIZE = 256 << 20
_BYTES_IN_MEMORY = 8  # For each byte of the file, once it is parsed.
_BATCH_ROWS = 2000
_TRAINER_SETTINGS = ("train_batch_size", "max_steps", "num_train_epochs")


def read_document(
    path: str, size: int, is_trainer: bool, problems: list[str]
) -> Pausable[tuple[documents.DocumentTable | None, HParams]]:
    """Returns the table, and the settings of a Trainer's state. Raises OSError or MemoryError."""
    text = yield from _read_text(path, size, problems)
    damage = ""
    try:
        document = documents.decoded(text)
    except (ValueError, RecursionError) as error:
        damage = json_fault(error)
        document = yield from documents.whole_part(
            text[: error.pos] if isinstance(error, json.JSONDecodeError) else text
        )
    table = _trainers_history(document) if is_trainer else documents.table_in(document)
    if damage:
        problems.append(f"{damage}; {len(table.rows):,} entries before that were read" if table else damage)
    elif table is None:
        problems.append("it has no log_history" if is_trainer else "it no longer holds rows or lists of numbers")
    if not (is_trainer and table):
        return table, {}
    settings = {key: document[key] for key in _TRAINER_SETTINGS if key in document}
    return table, flattened(settings, "", problems) | flattened(document.get("trial_params"), "", [])


def add_rows(table: documents.DocumentTable, reading: TableReading) -> Pausable[None]:
    while True:
        try:
            for first in range(0, len(table.rows), _BATCH_ROWS):
                yield from _add_batch(dict(enumerate(table.rows[first : first + _BATCH_ROWS], first + 1)), reading)
        except StartOver:
            continue
        return


def _add_batch(entries: dict[int, Any], reading: TableReading) -> Pausable[None]:
    rows = {number: entry for number, entry in entries.items() if isinstance(entry, dict)}
    faults = [(number, "is not a JSON object, and was skipped") for number in entries if number not in rows]
    reading.table.report.faults.add(faults)
    if rows:
        yield from reading.add(JsonBatch(list(rows), list(rows.values())))
    yield


def _trainers_history(state: Any) -> documents.DocumentTable | None:
    history = state.get("log_history") if isinstance(state, dict) else None
    return documents.DocumentTable(history) if isinstance(history, list) else None


def _read_text(path: str, size: int, problems: list[str]) -> Pausable[str]:
    source = TextSource()
    data = bytearray()
    while max(size, len(data)) <= MAX_SIZE:
        with volumes.open_file(path) as file:
            piece = source.read(file, size, 4 << 20)
        if piece is None:
            problems += [source.fault] if source.fault else []
            headroom.require(_BYTES_IN_MEMORY * len(data))
            return lines_as_utf8(bytes(data)).decode(errors="replace")
        data += piece
        yield
    raise OSError(f"it is larger than {MAX_SIZE >> 20} MiB")
