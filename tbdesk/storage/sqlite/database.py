"""Short, read-only queries on a database that is not trusted."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tbdesk.storage import volumes
from tbdesk.storage.listing import Status
from tbdesk.storage.sqlite.files import (
    DatabaseCopy,
    has_damaged_wal,
    has_lasting_wal,
    has_only_a_wal_header,
    has_wal_format,
    uri_of,
)
from tbdesk.storage.windows_paths import is_too_long

MAX_VALUE_SIZE = 16 << 20
_LOCK_WAIT_SECONDS = 1.0
_BATCH_SECONDS = 0.03  # With a rollback journal, the writer's commit waits for our query to end.
_MAX_QUERY_SECONDS = 5.0
_INSTRUCTIONS_PER_CHECK = 500
_ATTEMPTS_IN_PLACE = 8
_ALLOWED_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_PRAGMA)
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_NEEDS_WRITING = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_IOERR)


class DamagedSchema(OSError):
    """The list of tables cannot be read as far as the table that was asked for."""


class QueryResult(NamedTuple):
    rows: list[Any]
    """Text is given as bytes. A slow query returns only its first rows."""
    error: str
    """Why the rows end early. It is empty unless the database is damaged."""


class Database:
    """Connects when it is first needed. One thread at a time may use it. Its methods may raise OSError."""

    def __init__(self, path: str, report: Callable[[int, int], None], may_bypass_lock: bool = False) -> None:
        """`report` gets the progress of a copy. With `may_bypass_lock`, a locked database is read from a copy."""
        self.path = path
        self.report = report
        self.was_locked = False
        self.has_unfinished_commit = False
        """The writer stopped in the middle of a commit, which was left out."""
        self._may_bypass_lock = may_bypass_lock
        self._connection: sqlite3.Connection | None = None
        self._copy: DatabaseCopy | None = None
        self._assumed_status: Status | None = None
        """Set while SQLite has been told that the file cannot change."""

    def disconnect(self) -> None:
        """The next query connects again."""
        if self._connection:
            self._connection.close()
        self._connection = self._assumed_status = None

    def close(self) -> None:
        self.disconnect()
        if self._copy:
            self._copy.remove()
        self._copy = None

    def columns(self, table: str) -> frozenset[str]:
        """Returns the stored columns. A view or a virtual table has none, since reading it would run its code."""
        found = self._checked("SELECT sql FROM sqlite_master WHERE name = ?", (table,))
        if not any(isinstance(sql, bytes) and sql.startswith(b"CREATE TABLE") for (sql,) in found):
            return frozenset()
        described = self._checked(f"PRAGMA table_xinfo({quoted(table)})", ())
        names = {name.decode(errors="replace").lower(): is_computed for _, name, *_, is_computed in described}
        if "rowid" in names or self.query(f"SELECT rowid FROM {quoted(table)} LIMIT 0", ()).error:
            return frozenset()
        return frozenset(name for name, is_computed in names.items() if not is_computed)

    def _checked(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        rows, error = self.query(sql, parameters, is_batch=False)
        if error and not rows:
            raise DamagedSchema(f"the database is damaged ({error})")
        return rows

    def query(self, sql: str, parameters: Sequence[object], is_batch: bool = True) -> QueryResult:
        for attempt in range(_ATTEMPTS_IN_PLACE + 1):
            if attempt == _ATTEMPTS_IN_PLACE:
                self._use_copy()
            rows, error = self._execute(sql, parameters, is_batch)
            if self._assumed_status and volumes.has_changed(self.path, self._assumed_status):
                self.disconnect()
                continue
            full_code = getattr(error, "sqlite_errorcode", 0)
            code = full_code & 0xFF
            if error is None or (code == sqlite3.SQLITE_INTERRUPT and rows and is_batch):
                return QueryResult(rows, "")
            if code == sqlite3.SQLITE_INTERRUPT:
                raise OSError(f"a query of the database took over {_MAX_QUERY_SECONDS:.0f} seconds")
            if self._copy or code not in (*_LOCKED, *_NEEDS_WRITING):
                return QueryResult(rows, str(error))
            if code in _LOCKED and not self._may_bypass_lock:
                raise OSError("another program keeps the database locked")
            self.was_locked = code in _LOCKED
            self.has_unfinished_commit = full_code == sqlite3.SQLITE_READONLY_ROLLBACK
            self._use_copy()
        raise OSError("the database kept changing while it was read")

    def _execute(self, sql: str, parameters: Sequence[object], is_batch: bool) -> tuple[list[Any], Exception | None]:
        rows: list[Any] = []
        started = 0.0

        def should_stop() -> bool:
            nonlocal started
            started = started or time.monotonic()  # The wait for a lock does not count.
            return time.monotonic() - started > (_BATCH_SECONDS if rows and is_batch else _MAX_QUERY_SECONDS)

        try:
            connection = self._connection or self._connect()
            connection.set_progress_handler(should_stop, _INSTRUCTIONS_PER_CHECK)
            rows.extend(connection.execute(sql, parameters))
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged name.
            return rows, error
        return rows, None

    def _use_copy(self) -> None:
        self.disconnect()
        self._copy = self._copy or DatabaseCopy(self.path, self.report)

    def _connect(self) -> sqlite3.Connection:
        options = None if self._copy else self._options_in_place()
        if options is None:
            self._use_copy()
        uri = uri_of(self._copy.path, "mode=rw") if self._copy else uri_of(self.path, options or "")
        connection = sqlite3.connect(uri, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        self._connection = connection
        connection.text_factory = bytes
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_SIZE)
        connection.set_authorizer(_authorise)
        # Despite its name, writable_schema only makes SQLite read on in a file that is cut off or has a bad table.
        for setting in ("query_only", "writable_schema", "cell_size_check"):
            connection.execute(f"PRAGMA {setting} = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        return connection

    def _options_in_place(self) -> str | None:
        """Returns the options with which SQLite changes no file and makes none, or None if there are no such."""
        if not volumes.is_on_disk(self.path) or is_too_long(f"{self.path}-journal"):
            return None
        if not has_wal_format(self.path) and not os.path.exists(f"{self.path}-wal"):
            return "mode=ro"
        if has_lasting_wal(self.path):
            if has_damaged_wal(self.path) or has_only_a_wal_header(self.path):
                return None  # SQLite would wait ten seconds for a writer to complete the log.
            return "mode=ro&readonly_shm=1" if os.path.isfile(f"{self.path}-shm") else None
        self._assumed_status = volumes.status(self.path)
        return "mode=ro&immutable=1"


def quoted(name: str) -> str:
    """For the names of tables and columns, which cannot be parameters. They come from tbdesk, never from a log."""
    assert name.isidentifier(), name
    return f"[{name}]"


def _authorise(action: int, first: str | None, second: str | None, database: str | None, view: str | None) -> int:
    return sqlite3.SQLITE_OK if action in _ALLOWED_ACTIONS and view is None else sqlite3.SQLITE_DENY
