"""Keeps what a slow reader returned for large files, and returns that again while the files are unchanged."""

import time
from typing import Any

from tbdesk.formats.interface import Cursor, GetAnswers, ReadTask, Update
from tbdesk.storage import volumes


class CachedCursor:
    """Once a file has changed, the real cursor reads it from its start, since it has not seen the cached part."""

    def __init__(self, cursor: Cursor, get_answers: GetAnswers, min_size: int, min_seconds: float) -> None:
        """A result is cached if the files have `min_size` bytes, and reading them took `min_seconds`."""
        self._cursor = cursor
        self._get_answers = get_answers
        self._min_size, self._min_seconds = min_size, min_seconds
        self._is_first_turn = True
        self._state = ""
        """The state of the files and of the user's answers at the first turn. Empty if nothing is to be cached."""
        self._restored: Update | None = None
        """What is shown, until the real cursor has caught up."""
        self._parts: dict[str, Any] = {}
        self._seconds = 0.0

    def read(self, task: ReadTask) -> Update:
        if self._is_first_turn:
            if task.cached_source_size and sum(file.status.size for file in task.files) >= self._min_size:
                self._state = self._state_of(task)
            self._is_first_turn = False
            if restored := self._restore(task):
                return restored
        elif self._restored and self._state and self._state == self._state_of(task):
            return self._restored._replace(changed={})
        elif self._restored:
            self._state = ""
        if not self._state and not self._restored:
            return self._cursor.read(task)
        start = time.thread_time()
        update = self._cursor.read(task)
        self._seconds += time.thread_time() - start
        self._parts = {name: part for name, part in self._parts.items() if name not in update.removed}
        self._parts.update(update.changed)
        return self._in_place_of(self._restored, update) if self._restored else self._saved(task, update)

    def _restore(self, task: ReadTask) -> Update | None:
        if self._state:
            from tbdesk.loading import stored_updates

            self._restored = stored_updates.load(task.files[0].path, self._state)
        return self._restored

    def _saved(self, task: ReadTask, update: Update) -> Update:
        if not update.caught_up:
            return update
        # A doubtful result may change while its files do not, such as the state of a run that has gone silent.
        if not update.doubtful and self._seconds >= self._min_seconds and self._state == self._state_of(task):
            from tbdesk.loading import stored_updates

            removed = () if "" in self._parts else ("",)  # A claim lists this part before it is read.
            stored_updates.save(task.files[0].path, self._state, update._replace(changed=self._parts, removed=removed))
        self._state, self._parts = "", {}
        return update

    def _in_place_of(self, restored: Update, update: Update) -> Update:
        if not update.caught_up:
            return restored._replace(changed={}, caught_up=False, position=update.position)
        parts, self._parts, self._restored = self._parts, {}, None
        return update._replace(changed=parts, removed=tuple(restored.changed.keys() - parts.keys()))

    def _state_of(self, task: ReadTask) -> str:
        from tbdesk.storage.stamps import stamp_of

        stamps = []
        for file in task.files:
            with volumes.open_file(file.path) as opened:
                stamp = stamp_of(opened)
            if stamp is None or (stamp.size, stamp.modified_ns) != (file.status.size, file.status.modified_ns):
                return ""
            stamps.append((file.name, stamp))
        # Times without a zone are read as local times.
        return repr((type(self._cursor), stamps, self._get_answers(), time.tzname, time.timezone))
