"""Follows Trackio's inbox: files of JSON lines, which it writes on network disks instead of a database."""

import math
from collections.abc import Sequence
from typing import Any

from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.names import as_name
from tbdesk.features.trackers.following.text_files import AppendedLines
from tbdesk.features.trackers.trackio.runs import MAX_STEP, RunIdentity, TrackioRuns
from tbdesk.features.trackers.trackio.values import json_object, seconds_at
from tbdesk.formats.interface import ClaimedFile
from tbdesk.formats.lines.parser import Lines
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem, reason
from tbdesk.storage.errors import Unreachable


class Inbox:
    def __init__(self, folder: str, runs: TrackioRuns) -> None:
        self._folder = folder
        self._runs = runs
        self._files: dict[str, AppendedLines] = {}
        self._problems: dict[str, list[Problem]] = {}
        self._taken_last_lines: dict[str, int] = {}
        """For each file, the number of a line that was whole although it had no line end."""

    def still_applies(self, files: Sequence[ClaimedFile]) -> bool:
        """A file that has gone was imported into the database, so its rows stay."""
        try:
            return all(self._files[file.path].still_applies(file.status) for file in files if file.path in self._files)
        except FileNotFoundError:
            return True

    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        new = [file for file in files if file.path not in self._files or self._files[file.path].status != file.status]
        for file in (yield from self._in_order(new)):
            try:
                yield from self._read_file(file, results)
            except Unreachable:
                raise
            except FileNotFoundError:
                pass
            except OSError as error:
                self._problems[file.path] = [Problem(file.path, f"cannot be read: {reason(error)}")]
                results.needs_another_look = True
        results.problems += [problem for file in files for problem in self._problems.get(file.path, ())]

    def _in_order(self, files: list[ClaimedFile]) -> Pausable[list[ClaimedFile]]:
        """Each launch of a resumed run is another writer with a random name, so their first rows give the order."""
        by_writer: dict[str, list[ClaimedFile]] = {}
        for file in files:
            by_writer.setdefault(file.name.rpartition("/")[0], []).append(file)
        starts = dict.fromkeys(by_writer, 0.0)
        for writer in by_writer if len(by_writer) > 1 else ():
            starts[writer] = _first_time(by_writer[writer][0])
            yield
        return [file for writer in sorted(starts, key=starts.__getitem__) for file in by_writer[writer]]

    def _read_file(self, file: ClaimedFile, results: ReadResults) -> Pausable[None]:
        known = self._files.setdefault(file.path, AppendedLines(file.path))
        for lines in known.new_lines(file.status):
            yield from self._read_lines(file.path, lines, results)
        problems = known.problems()
        if last := known.unfinished_line():
            yield from self._read_lines(file.path, last, results)
            problems += [Problem(file.path, f"line {number:,} {cause}") for number, cause in last.faults]
            if not last.faults:
                self._taken_last_lines[file.path] = last.first
        self._problems[file.path] = problems

    def _read_lines(self, path: str, lines: Lines, results: ReadResults) -> Pausable[None]:
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if not line.strip() or number == self._taken_last_lines.get(path):
                continue
            if (record := json_object(line)) is None:
                lines.skip(number, "is not a JSON object")
            elif record.get("kind") != "alert" and not self._add(record):
                lines.skip(number, "is not a record of Trackio that tbdesk knows")
            yield from self._runs.pause(results)

    def _add(self, record: dict[str, Any]) -> bool:
        """Returns False if the record has an unknown form."""
        kind, metrics, step = record.get("kind"), record.get("metrics"), record.get("step")
        project, run_id, name = (as_name(record.get(key)) for key in ("project", "run_id", "run"))
        has_valid_step = step is None or (isinstance(step, int) and abs(step) <= MAX_STEP)
        if not (kind in ("metric", "system_metric") and isinstance(metrics, dict) and name and has_valid_step):
            return False
        run = self._runs.run(RunIdentity(self._folder, self._folder, _database_name(project), run_id, name))
        if not self._runs.is_new_row(record.get("log_id"), len(metrics)):
            return True
        if isinstance(config := record.get("config"), dict):
            run.set_config(config)
        wall_time = seconds_at(as_name(record.get("timestamp")))
        if kind == "metric":
            run.add_metrics(step, wall_time, metrics)
        else:
            run.add_system_metrics(wall_time, metrics)
        return True


def _database_name(project: str) -> str:
    """Trackio names a project's database like this, and the run must stay the same once it has been imported."""
    return "".join(letter for letter in project if letter.isalnum() or letter in "-_") or "default"


def _first_time(file: ClaimedFile) -> float:
    try:
        lines = next((lines for lines in AppendedLines(file.path).new_lines(file.status) if lines.count), None)
    except Unreachable:
        raise
    except OSError:
        return math.inf
    record = json_object(lines.text.partition("\n")[0]) if lines else None
    seconds = seconds_at(as_name(record.get("timestamp"))) if record else math.nan
    return math.inf if math.isnan(seconds) else seconds
