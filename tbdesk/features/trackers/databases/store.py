"""Follows the databases of one claim, together with Trackio's inbox if there is one."""

from collections.abc import Sequence

from tbdesk.features.trackers.databases.schema import Schema
from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.mlflow.tables import MlflowTables
from tbdesk.features.trackers.trackio.inbox import Inbox
from tbdesk.features.trackers.trackio.runs import TrackioRuns
from tbdesk.features.trackers.trackio.tables import TrackioTables
from tbdesk.formats.interface import ClaimedFile
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem, reason
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.sqlite.database import Database
from tbdesk.storage.sqlite.files import DatabaseStatus, database_status, has_damaged_wal

_UNKNOWN = "its schema is not one that tbdesk knows: it has the tables of neither MLflow nor Trackio"
_LOCKED = "another program keeps the database locked; what was committed before is shown"
_DAMAGED_LOG = "its write-ahead log is damaged at its start, so the latest commits are lost"
_UNFINISHED = "its writer was stopped during a commit; all that was committed before is shown"


class _FollowedDatabase:
    def __init__(self, path: str) -> None:
        self.path = path
        self.schema: Schema | None = None
        self.tables: MlflowTables | TrackioTables | None = None
        self.status: DatabaseStatus | None = None
        """The status of the files before they were last read to their end."""
        self.message = ""


class TrackerStore:
    def __init__(self, inbox_folder: str | None = None) -> None:
        """`inbox_folder` is the claim's folder, if the claim has an inbox."""
        self._inbox_folder = inbox_folder
        self._open_database: Database | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._databases: dict[str, _FollowedDatabase] = {}
        self._trackio = TrackioRuns(has_inbox=self._inbox_folder is not None)
        self._inbox = Inbox(self._inbox_folder or "", self._trackio)

    def close_files(self) -> None:
        if self._open_database:
            self._open_database.disconnect()

    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        fragments = [file for file in files if self._inbox_folder and file.name.endswith(".jsonl")]
        others = [file for file in files if not (self._inbox_folder and file.name.endswith(".jsonl"))]
        paths = [file.path for file in others if not file.name.endswith("-wal")]
        if not (self._databases.keys() <= set(paths) and self._inbox.still_applies(fragments)):
            self._start_over()
        if not (yield from self._read_databases(paths, results)):
            self._start_over()
            yield from self._read_databases(paths, results)
        yield from self._inbox.read_changes(fragments, results)
        yield from self._trackio.show(results)
        names = self._trackio.names()
        for followed in self._databases.values():
            if followed.message:
                results.problems.append(Problem(followed.path, followed.message))
            if isinstance(followed.tables, MlflowTables):
                yield from followed.tables.show(results)
                names += followed.tables.names
            elif followed.tables:
                results.problems += followed.tables.problems()
        results.keep_only(names)
        # A lock leaves no trace in the files, and nothing else watches for a log beside a database opened by itself.
        results.needs_another_look = results.needs_another_look or bool(paths)

    def _read_databases(self, paths: list[str], results: ReadResults) -> Pausable[bool]:
        """Returns False if rows that were read before have changed."""
        for path in paths:
            followed = self._databases.setdefault(path, _FollowedDatabase(path))
            database = Database(path, lambda *progress: results.report(*progress), followed.schema is None)
            self._open_database = database
            try:
                if not (yield from self._read_database(followed, database, results)):
                    return False
            except Unreachable:
                raise
            except OSError as error:
                followed.status, followed.message = None, f"cannot be read: {reason(error)}"
            finally:
                database.close()
        return True

    def _read_database(self, followed: _FollowedDatabase, database: Database, results: ReadResults) -> Pausable[bool]:
        status = database_status(followed.path)
        if status == followed.status:
            return True
        schema = Schema(database)
        if followed.schema and followed.tables:
            if schema.tables != followed.schema.tables or not (yield from followed.tables.still_applies(database)):
                return False
        elif MlflowTables.recognises(schema):
            followed.schema, followed.tables = schema, MlflowTables(followed.path, schema)
        elif TrackioTables.recognises(schema):
            followed.schema, followed.tables = schema, TrackioTables(followed.path, schema, self._trackio)
        if followed.tables:
            yield from followed.tables.read_new_rows(database, results)
        followed.status = None if database.was_locked else status
        if database.was_locked:
            followed.message = _LOCKED
        elif database.has_unfinished_commit:
            followed.message = _UNFINISHED
        elif status.wal and has_damaged_wal(followed.path):
            followed.message = _DAMAGED_LOG
        elif followed.tables is None and status.main.size:  # An empty file is a database that is just being made.
            followed.message = _UNKNOWN
        else:
            followed.message = ""
        return True
