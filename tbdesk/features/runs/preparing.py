"""Fills the caches that the panels will need to show runs. The loader's thread does this work."""

from tbdesk.model.pacing import paced
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import natural_key
from tbdesk.runs.restarts import history


def prepare(snapshot: Snapshot) -> None:
    runs = snapshot.runs
    for tag in paced(tags_of(paced(runs))):
        natural_key(tag)
    for run in paced(runs):
        _ = run.kinds
        if len(run.segments) > 1:
            history(run)
