"""Workspaces among a command's paths."""

import os
import sys

from tbdesk.console.messages import CommandError
from tbdesk.model.text import encodable, printable
from tbdesk.storage.locations import absolute
from tbdesk.storage.stored import StoredFileError
from tbdesk.workspace.autosave import new_remote_sources
from tbdesk.workspace.files import is_workspace, read_workspace
from tbdesk.workspace.moving import applied_to
from tbdesk.workspace.options import OptionTypes
from tbdesk.workspace.view import Workspace


def workspace_in(paths: list[str], option_types: OptionTypes) -> Workspace | None:
    """Returns the workspace among `paths`, if there is one, applied to any logs that `paths` also has."""
    files = [path for path in paths if is_workspace(path)]
    if not files:
        return None
    if len(files) > 1:
        raise CommandError("only one workspace can be used at a time")
    try:
        workspace = read_workspace(os.path.expanduser(files[0]), option_types)
    except StoredFileError as error:
        raise CommandError(error) from None
    if workspace is None:
        raise CommandError(f"{files[0]}: no such file")
    logs = [absolute(path) for path in paths if path not in files]
    return applied_to(workspace, list(dict.fromkeys(logs))) if logs else workspace


def ask_before_connecting(workspace: Workspace, paths: list[str]) -> None:
    """Raises CommandError unless the user agrees to the workspace's new remote sources, or named them in `paths`."""
    named = set(map(absolute, paths))
    remote = ", ".join(source for source in new_remote_sources(workspace.sources) if source not in named)
    if not remote:
        return
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        question = f"The workspace has logs at {printable(encodable(remote))}. Connect with your credentials? [y/N] "
        print(question, end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise CommandError(f"the workspace has logs at {remote}; add --connect to open them with your credentials")
