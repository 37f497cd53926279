"""How tables of metrics are recognised. The parsers need NumPy, and are imported when first needed."""

import os
from typing import Any

from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.reader import LineReader
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.formats.whole_file import WholeFileReader
from tbdesk.model.run import MetricsFile, RunPart
from tbdesk.storage.compression import plain_name

TRAINER_STATE = "trainer_state.json"
_NAMES_READ_IN_FOLDERS = ("metrics.csv", "results.csv", "progress.csv")
_MAX_STATE_SIZE = 256 << 20


def _choose_parser(head: Head) -> Any:
    from tbdesk.formats.metrics.json_rows import JsonLinesParser
    from tbdesk.formats.metrics.recognition import find_table, first_objects
    from tbdesk.formats.metrics.table import MetricsTableParser
    from tbdesk.model.answers import UnreadFile

    if objects := first_objects(head):
        return JsonLinesParser(head.path, objects)
    if layout := find_table(head):
        return MetricsTableParser(head, layout)
    has_rows = "\n" in head.text.strip()
    return UnreadFile(head.path, "the table no longer has a step or epoch column" if has_rows else "")


class MetricsReader(SingleFileReader):
    kind = RUNS
    description = "metrics in trainer_state.json, or in CSV or JSON Lines with a step or epoch column"
    uses_answers = True

    def claims_name(self, name: str) -> bool:
        return name == TRAINER_STATE

    def claims_text(self, head: Head) -> bool:
        if not (head.is_alone or plain_name(os.path.basename(head.path)).lower() in _NAMES_READ_IN_FOLDERS):
            return False
        from tbdesk.formats.metrics.recognition import find_table, first_objects

        return bool(first_objects(head) or find_table(head))

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        if name == TRAINER_STATE:
            from tbdesk.formats.metrics.json_rows import parse_trainer_state

            return WholeFileReader(path, parse_trainer_state, _MAX_STATE_SIZE)
        return LineReader(path, get_answers, _choose_parser)

    def part_from(self, contents: Any) -> RunPart | None:
        if not isinstance(contents, MetricsFile):
            return None
        return RunPart("metrics", contents.segments, is_whole_history=contents.is_whole_history)
