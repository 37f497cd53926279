"""What `load` reads, and by which rules."""

import itertools
import os
from typing import NamedTuple

from tbdesk.feature_spec import option_types_of, readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.session import Session
from tbdesk.model.answers import Answers
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.storage.locations import absolute
from tbdesk.workspace.answers import AnswerStore
from tbdesk.workspace.autosave import new_remote_sources
from tbdesk.workspace.files import is_workspace
from tbdesk.workspace.view import Workspace

_numbers = itertools.count()


class LoadRequest(NamedTuple):
    """Plain data, so that another process can read the same logs in the same way."""

    paths: tuple[str, ...]
    """Absolute paths."""
    rules: LoadRules
    answers: Answers
    merge_hparam_runs: bool
    uses_cache: bool
    workspace: Workspace | None = None

    def open(self) -> Session:
        session = Session(
            readers_of(FEATURES),
            get_answers=AnswerStore(self.answers),
            merge_hparam_runs=self.merge_hparam_runs,
            uses_cache=self.uses_cache,
        )
        session.set_load_rules(self.rules)
        session.open(self.paths)
        return session


class LogsVersion:
    """Stands for the data of a `Logs` between two reloads. The drawing process keeps that data while this exists."""

    def __init__(self, request: LoadRequest, logs_number: int | None = None) -> None:
        self.request = request
        self.number = next(_numbers)
        self.logs_number = self.number if logs_number is None else logs_number
        """The same for all versions of one `Logs`."""


def with_workspace(request: LoadRequest, may_connect: bool, problems: list[Problem]) -> LoadRequest:
    """If a workspace is among the paths, puts its sources and rules in its place. Raises ValueError."""
    files = [path for path in request.paths if is_workspace(path)]
    if not files:
        return request
    if len(files) > 1:
        raise ValueError(f"only one workspace can be used at a time, not {' and '.join(map(os.path.basename, files))}")
    from tbdesk.console.messages import CommandError
    from tbdesk.console.workspaces import workspace_in

    try:
        workspace = workspace_in(list(request.paths), option_types_of(FEATURES))
    except CommandError as error:
        problems.append(Problem(files[0], str(error).removeprefix(files[0]).lstrip(": ")))
        return request._replace(paths=tuple(path for path in request.paths if path not in files))
    assert workspace is not None
    remote = [source for source in new_remote_sources(workspace.sources) if source not in request.paths]
    if remote and not may_connect:
        raise ValueError(
            f"the workspace has logs at {', '.join(remote)}; add `connect=True` to open them with your credentials"
        )
    paths = tuple(map(absolute, workspace.sources))
    return request._replace(paths=paths, rules=workspace.view.scope.plus(request.rules), workspace=workspace)
