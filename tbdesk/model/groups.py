"""Runs that count as repeats of one experiment, and how they are summarised."""

from enum import StrEnum
from typing import NamedTuple

from tbdesk.model.run import Run


class Centre(StrEnum):
    MEAN = "mean"
    MEDIAN = "median"


class Band(StrEnum):
    STD = "std"
    SEM = "sem"
    QUARTILES = "quartiles"
    RANGE = "min-max"
    NONE = "none"


class GroupMember(NamedTuple):
    run: Run
    owner: Run | None = None
    """If `run` is a folder that `add_hparams` made: the run that it belongs to."""


class Group(NamedTuple):
    name: str
    members: tuple[GroupMember, ...]

    def runs_with(self, tag: str) -> list[Run]:
        return [
            run for run, owner in self.members if tag in run.scalar_tags and not (owner and tag in owner.scalar_tags)
        ]


BAND_NAMES = {
    Band.STD: "standard deviation",
    Band.SEM: "standard error",
    Band.QUARTILES: "quartiles",
    Band.RANGE: "lowest to highest",
    Band.NONE: "none",
}
