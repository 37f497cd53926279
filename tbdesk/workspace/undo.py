"""Undo and redo, as a list of views."""

from tbdesk.workspace.view import View

_MOST_STEPS = 100


class UndoHistory:
    def __init__(self, first: View) -> None:
        self._views, self._at = [first], 0

    def record(self, view: View) -> bool:
        """Whether it is a change."""
        is_new = view != self._views[self._at]
        if is_new:
            self._views = [*self._views[: self._at + 1], view][-_MOST_STEPS - 1 :]
            self._at = len(self._views) - 1
        self.amend(view)  # Equal views may differ in the colours that were handed out.
        return is_new

    def amend(self, view: View) -> None:
        self._views[self._at] = view

    def can_go(self, steps: int) -> bool:
        return 0 <= self._at + steps < len(self._views)

    def go(self, steps: int) -> View:
        self._at += steps * self.can_go(steps)
        return self._views[self._at]
