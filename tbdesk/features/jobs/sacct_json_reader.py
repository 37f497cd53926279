"""Recognises the output of `sacct --json`."""

import re

from tbdesk.features.jobs.reader import JOBS
from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.single_file import FileReader, SingleFileReader

_START = re.compile(rb"\s*+(?:(?:#|//|```|sacct:).*\n\s*+){0,5}\{")  # Comments or warnings may come first.
# `squeue --json` has a list of jobs too, but with other keys.
_JOBS = re.compile(rb'"jobs"\s*:\s*\[\s*\{')
_JOB_KEYS = re.compile(rb'"(?:allocation_nodes|submission)"\s*:')
_NO_JOBS = re.compile(rb'"jobs"\s*:\s*\[\s*\]')
_COMMAND = re.compile(rb'[/"]sacct"|"openapi\\?/dbv0')


class SacctJsonReader(SingleFileReader):
    kind = JOBS
    description = "the output of sacct --json"

    def claims_json(self, head: bytes) -> bool:
        if not _START.match(head):
            return False
        if _NO_JOBS.search(head) and _COMMAND.search(head):
            return True
        return bool(_JOBS.search(head) and _JOB_KEYS.search(head) and b'"job_id"' in head)

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.jobs.formats.notes import ReaderWithNotes
        from tbdesk.features.jobs.formats.sacct_json.reader import SacctJsonFile

        return ReaderWithNotes(SacctJsonFile(path))
