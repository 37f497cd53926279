"""How tables of metrics are recognised. The parsers need NumPy, and are imported when first needed."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from tbdesk.formats.interface import Claim, ClaimedFile, Cursor, GetAnswers, Reader, ReadTask, Update
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.metrics.first_look import may_hold_metrics
from tbdesk.formats.run_parts import RUNS
from tbdesk.storage.compression import plain_name

TRAINER_STATE = "trainer_state.json"
RAY_RESULTS = "result.json"
USUAL_TABLE_NAMES = ("metrics.csv", "results.csv", "progress.csv")
_SNIFFED_LINES = 6


class MetricsReader(Reader):
    kind = RUNS
    description = "metrics in CSV, JSON Lines or JSON"
    uses_answers = True
    run_per_file = True
    min_cached_size = 4 << 20
    later_text_rank = 10
    """The rank of `claims_other_table`: after tables of jobs, and before printed logs."""

    def claims_name(self, name: str) -> bool:
        return name == TRAINER_STATE

    def claims_text(self, head: Head) -> bool:
        """Claims only the clearest cases, because this reader is asked before the one for tables of jobs."""
        if not _is_likely_a_log(head):
            return False
        from tbdesk.formats.metrics.recognition import has_usual_step

        return has_usual_step(head)

    def claims_other_table(self, head: Head, data: bytes, count: int) -> bool:
        """`data` is what was read for `head`, when `count` bytes were asked for. Raises OSError."""
        answers = head.answers()
        has_choices = answers.metrics_by_header or answers.metrics.step
        if not (_is_likely_a_log(head) or has_choices or may_hold_metrics(data)):
            return False
        from tbdesk.formats.metrics.heads import widened
        from tbdesk.formats.metrics.recognition import looks_like_metrics

        return looks_like_metrics(widened(head, data, count, _SNIFFED_LINES)[0], _is_likely_a_log(head))

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, Any]:
        return {"": None}  # The run is listed at once, and fills in as it is read.

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _LazyCursor(claim.files[0], get_answers)


class _LazyCursor:
    """Leaves the import of NumPy to a worker, as the loader's own thread must not wait for it."""

    def __init__(self, name: str, get_answers: GetAnswers) -> None:
        self._name, self._get_answers = name, get_answers
        self._cursor: Cursor | None = None

    def read(self, task: ReadTask) -> Update:
        if self._cursor is None:
            from tbdesk.formats.metrics.cursor import MetricsCursor

            self._cursor = MetricsCursor(task.files[0].path, self._name, self._get_answers)
        return self._cursor.read(task)


def has_usual_name(name: str) -> bool:
    return plain_name(name).lower() in USUAL_TABLE_NAMES


def _is_likely_a_log(head: Head) -> bool:
    return head.is_alone or has_usual_name(os.path.basename(head.path))
