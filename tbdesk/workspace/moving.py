"""Moves a view from one set of sources to another. A view refers to runs and logs by path, so its keys must change."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from tbdesk.model.pacing import paced
from tbdesk.workspace.options import Rename, options_with_keys
from tbdesk.workspace.runs import PER_RUN_FIELDS
from tbdesk.workspace.view import View, Workspace


def source_and_subpath(key: str, sources: Collection[str]) -> tuple[str, str] | None:
    """Returns the source that contains a dataset, and the dataset's path below it with `/`. None if no source does."""
    path = key.rstrip(os.sep) or key
    if len(sources) == 1 and path.startswith((source := next(iter(sources))) + os.sep):
        path = source
    while path not in sources:
        parent = os.path.dirname(path)
        if parent == path:
            return None
        path = parent
    return path, key[len(path) :].replace(os.sep, "/").strip("/")


def with_keys(view: View, rename: Rename) -> View:
    """Replaces every dataset key in the view with the keys that `rename` returns for it."""

    def renamed(by_key: Any) -> Any:
        return {new_key: value for key, value in paced(by_key.items()) for new_key in rename(key)}

    joined = tuple(keys for members in view.scope.joined for keys in zip(*map(rename, members), strict=False))
    return replace(
        view,
        scope=replace(view.scope, joined=joined),
        runs=replace(view.runs, **{name: renamed(getattr(view.runs, name)) for name in PER_RUN_FIELDS}),
        options=options_with_keys(view.options, rename),
    )


def applied_to(workspace: Workspace, sources: Sequence[str]) -> Workspace:
    """Applies a workspace to other sources, matching runs by name.

    Sources are paired in order. A workspace that has only one source applies to all of the new sources.
    """
    old_sources = {source: index for index, source in enumerate(workspace.sources)}

    def targets_for(old_source: str) -> Sequence[str]:
        if old_source in sources:
            return [old_source]
        if len(old_sources) == 1:
            return sources
        index = old_sources[old_source]
        return sources[index : index + 1]

    stays_in_place = len(sources) == 1 and list(old_sources) == list(sources)
    prefix = os.path.join(sources[0], "") if stays_in_place else ""

    def rename(key: str) -> list[str]:
        if stays_in_place and key.startswith(prefix) and not key.endswith(("/", os.sep)):
            return [key]  # This is much faster, and every autosave does it for each of thousands of runs.
        place = source_and_subpath(key, old_sources)
        if place is None:
            return []
        old_source, below = place
        return [os.path.join(target, below) for target in targets_for(old_source)]

    view = with_keys(workspace.view, rename)
    if len(sources) > len(old_sources) and not old_sources.keys() <= set(sources):
        # Colours are assigned again, or runs with the same name in several sources would share one.
        view = replace(view, runs=replace(view.runs, slots={}, group_slots={}))
    return replace(workspace, sources=tuple(sources), view=view)
