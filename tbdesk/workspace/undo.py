"""Undo and redo, as a list of views."""

from tbdesk.workspace.view import View

_MAX_STEPS = 100


class UndoHistory:
    def __init__(self, first: View) -> None:
        self._views = [first]
        self._index = 0

    def record(self, view: View) -> bool:
        """Adds an undo step if the view has changed, and returns whether it has."""
        is_new = view != self._views[self._index]
        if is_new:
            self._views = [*self._views[: self._index + 1], view][-_MAX_STEPS - 1 :]
            self._index = len(self._views) - 1
        self.amend(view)  # Equal views may differ in the colours that were assigned automatically.
        return is_new

    def amend(self, view: View) -> None:
        """Replaces the current view without adding an undo step."""
        self._views[self._index] = view

    def can_go(self, steps: int) -> bool:
        return 0 <= self._index + steps < len(self._views)

    def go(self, steps: int) -> View:
        if self.can_go(steps):
            self._index += steps
        return self._views[self._index]
