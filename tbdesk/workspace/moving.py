"""A view names runs and logs by their paths. This carries it from some sources over to others."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from tbdesk.workspace.options import Rename, options_with_keys
from tbdesk.workspace.runs import BY_RUN
from tbdesk.workspace.view import View, Workspace


def place_of(key: str, sources: Collection[str]) -> tuple[str, str] | None:
    """The source that it lies in, and its path below that, with `/`."""
    path = key.rstrip(os.sep) or key
    while path not in sources:
        if path == (path := os.path.dirname(path)):
            return None
    return path, key[len(path) :].replace(os.sep, "/").strip("/")


def with_keys(view: View, rename: Rename) -> View:
    def renamed(marks: Any) -> Any:
        return {new: mark for key, mark in marks.items() for new in rename(key)}

    joined = tuple(keys for members in view.scope.joined for keys in zip(*map(rename, members), strict=False))
    return replace(
        view,
        scope=replace(view.scope, joined=joined),
        runs=replace(view.runs, **{name: renamed(getattr(view.runs, name)) for name in BY_RUN}),
        options=options_with_keys(view.options, rename),
    )


def applied_to(workspace: Workspace, sources: Sequence[str]) -> Workspace:
    """What it says of a run holds for runs of the same name: source by source, or, from a lone source, in all."""
    own = {source: index for index, source in enumerate(workspace.sources)}

    def rename(key: str) -> list[str]:
        if not (place := place_of(key, own)):
            return []
        targets = [place[0]] if place[0] in sources else sources if len(own) == 1 else sources[own[place[0]] :][:1]
        return [os.path.join(target, place[1]) for target in targets]

    view = with_keys(workspace.view, rename)
    if len(sources) > len(own) and not own.keys() <= set(sources):  # Or runs would share colours.
        view = replace(view, runs=replace(view.runs, slots={}, group_slots={}))
    return replace(workspace, sources=tuple(sources), view=view)
