"""The one Reader that stands for the readers of all plugins."""

from collections.abc import Mapping, Sequence
from typing import Any

from tbdesk.formats.interface import Claim, ClaimedFile, Cursor, GetAnswers, Reader
from tbdesk.formats.run_parts import RUNS


class PluginsReader(Reader):
    """It claims nothing itself. loading/plugin_files.py makes its claims, with the plugin's name as the hint.

    Its results are never cached, as a plugin's code may change without any sign.
    """

    kind = RUNS
    run_per_file = True

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, Any]:
        return {"": None}

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        from tbdesk.formats.plugins.cursor import PluginCursor

        return PluginCursor()
