"""A cursor whose reading is written as a generator."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from tbdesk.formats.interface import ClaimedFile, ReadTask, Update
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem, reason
from tbdesk.model.run import RunPart
from tbdesk.storage.errors import Unreachable

_MAX_LISTED = 100


class ReadResults:
    """What a follower has found, and what it needs of the current turn. The messages are made anew in each pass."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.notes: list[Note] = []
        self.needs_another_look = False
        """The result may change although no watched file does."""
        self.is_source_folder = False
        """The claim's folder is the one that was opened."""
        self.report: Callable[[int, int], None] = lambda done, total: None
        self._names: set[str] = set()
        self._changed: dict[str, RunPart] = {}
        self._removed: list[str] = []

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Turns an error in reading this one file into a problem, so that the other files are still read."""
        try:
            yield
        except Unreachable:
            raise
        except FileNotFoundError:
            pass  # The search will soon say that the file has gone.
        except OSError as error:
            self.problems.append(Problem(path, f"cannot be read: {reason(error)}"))
            self.needs_another_look = True

    def put(self, name: str, part: RunPart) -> None:
        self._names.add(name)
        self._changed[name] = part

    def keep_only(self, names: Collection[str]) -> None:
        for name in self._names.difference(names):
            self._names.remove(name)
            self._changed.pop(name, None)
            self._removed.append(name)

    def take_changes(self) -> Update:
        update = Update(self._changed, tuple(name for name in self._removed if name not in self._names))
        self._changed, self._removed = {}, []
        return update


class Follower(Protocol):
    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        """One pass over the claim. After an OSError, the next pass must be able to go on."""

    def close_files(self) -> None:
        """Called at the end of each turn."""


class PausingCursor:
    def __init__(self, make_follower: Callable[[], Follower]) -> None:
        """The follower is made by a worker, since it imports NumPy."""
        self._make_follower = make_follower
        self._follower: Follower | None = None
        self._results = ReadResults()
        self._pass: Pausable[None] | None = None
        self._files: tuple[ClaimedFile, ...] = ()
        self._last_whole_pass = Update()

    def read(self, task: ReadTask) -> Update:
        follower = self._follower = self._follower or self._make_follower()
        results = self._results
        results.report, results.is_source_folder = task.report, task.is_source_folder
        if self._pass is None:
            results.problems, results.notes, results.needs_another_look = [], [], False
            self._pass, self._files = follower.read_changes(task.files, results), task.files
        try:
            has_paused = any(task.should_pause() for _ in self._pass)
        except BaseException:
            self._pass = None
            raise
        finally:
            follower.close_files()
        if not has_paused:
            self._pass = None
            self._last_whole_pass = self._summary()
        changes = results.take_changes()
        caught_up = not has_paused and self._files == task.files
        return self._last_whole_pass._replace(changed=changes.changed, removed=changes.removed, caught_up=caught_up)

    def _summary(self) -> Update:
        problems = self._results.problems[:_MAX_LISTED]
        if unlisted := self._results.problems[_MAX_LISTED:]:
            problems.append(Problem(unlisted[0].path, f"{len(unlisted):,} more problems are not listed"))
        return Update(
            problems=tuple(problems),
            position=sum(file.status.size for file in self._files),
            doubtful=self._results.needs_another_look,
            notes=tuple(self._results.notes[:_MAX_LISTED]),
        )
