"""Claims printed logs. The parser needs NumPy, and is imported when first needed."""

from tbdesk.formats.interface import Claim, Cursor, GetAnswers, Reader
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.run_parts import RUNS


class PrintedReader(Reader):
    kind = RUNS
    description = "what a training printed, such as slurm-123.out (--pattern can say how to read its lines)"
    text_rank = 20
    run_per_file = True
    min_cached_size = 4 << 20
    uses_answers = True

    def claims_text(self, head: Head) -> bool:
        from tbdesk.formats.printed.recognition import is_printed_log

        return is_printed_log(head)

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        from tbdesk.features.printed.cursor import PrintedCursor

        return PrintedCursor(get_answers)
