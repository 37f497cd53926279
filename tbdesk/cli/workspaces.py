"""Workspaces among a command's paths."""

import os

from tbdesk.cli.console import Failure
from tbdesk.workspace.files import is_workspace, read_workspace
from tbdesk.workspace.moving import applied_to
from tbdesk.workspace.stored import Unusable
from tbdesk.workspace.view import Workspace


def workspace_in(paths: list[str]) -> Workspace | None:
    """Applied to the logs among them, if there are any."""
    if not (files := [path for path in paths if is_workspace(path)]):
        return None
    if len(files) > 1:
        raise Failure("only one workspace can be used at a time")
    try:
        workspace = read_workspace(os.path.expanduser(files[0]))
    except Unusable as error:
        raise Failure(error) from None
    if workspace is None:
        raise Failure(f"{files[0]}: no such file")
    logs = [os.path.abspath(os.path.expanduser(path)) for path in paths if path not in files]
    return applied_to(workspace, list(dict.fromkeys(logs))) if logs else workspace
