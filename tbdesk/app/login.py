"""Shows ssh's prompts in dialogs."""

from concurrent.futures import InvalidStateError
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from tbdesk.model.text import printable
from tbdesk.storage.remote import askpass
from tbdesk.storage.remote.askpass import Prompt, PromptKind
from tbdesk.ui import widgets
from tbdesk.ui.escape import close_on_escape
from tbdesk.ui.gui_calls import gui_calls

_BUTTON_TEXTS = {PromptKind.SECRET: "Log In", PromptKind.CONSENT: "Yes", PromptKind.NOTICE: "OK"}
_MAX_LINES = 30
_MAX_LINE_LENGTH = 300


class Logins(QObject):
    """Opens a dialog on the GUI thread for each prompt, until `end` is called."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._gui_calls = gui_calls()
        askpass.show = self._ask

    def end(self) -> None:
        if askpass.show == self._ask:
            askpass.show = None

    def _ask(self, prompt: Prompt) -> None:
        """Any thread may call this."""
        self._gui_calls.request(self, lambda: LoginDialog(prompt, self._window).show())


class LoginDialog(QDialog):
    """The dialog is not modal, so that the user can keep working with other sources."""

    def __init__(self, prompt: Prompt, parent: QWidget) -> None:
        super().__init__(parent)
        close_on_escape(self)
        self.setWindowTitle(f"Connecting to {prompt.host}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._prompt = prompt
        lines = [printable(line[:_MAX_LINE_LENGTH]) for line in prompt.text.splitlines()[-_MAX_LINES:]]
        self.question = widgets.label("\n".join(lines).replace(" (yes/no/[fingerprint])", ""))
        self.question.setWordWrap(True)
        self.question.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.question.setMinimumWidth(self.fontMetrics().averageCharWidth() * (80 if len(lines) > 1 else 50))
        self.box = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.box.setAccessibleName(lines[-1] if lines else "Answer")
        note = widgets.label("Your answer is passed to ssh, and is not stored.", "muted")
        buttons = widgets.dialog_buttons(self, _BUTTON_TEXTS[prompt.kind])
        parts = (self.question, self.box, note) if prompt.kind is PromptKind.SECRET else (self.question,)
        self.setLayout(widgets.column(*parts, buttons, margins=(16, 16, 16, 16), spacing=10))
        if prompt.kind is PromptKind.CONSENT:  # Pressing Enter by accident must not trust a host.
            buttons.buttons()[-1].setFocus()
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._close_if_cancelled)
        timer.start()

    def _close_if_cancelled(self) -> None:
        if self._prompt.answer.cancelled():
            self.close()

    def done(self, result: int) -> None:
        answer = self.box.text() if self._prompt.kind is PromptKind.SECRET else "yes"
        self.box.clear()
        if not (result and self._prompt.kind is PromptKind.NOTICE):
            with suppress(InvalidStateError):  # ssh has stopped waiting.
                self._prompt.answer.set_result(answer if result else None)
        super().done(result)
