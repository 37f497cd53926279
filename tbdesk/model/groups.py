"""Runs that count as repeats of one experiment, and how they are summarised."""

from enum import StrEnum
from typing import NamedTuple

from tbdesk.model.run import Run


class Centre(StrEnum):
    MEAN = "mean"
    MEDIAN = "median"
    IQM = "iqm"
    """The interquartile mean."""


class Band(StrEnum):
    STD = "std"
    SEM = "sem"
    CI95 = "ci95"
    """A 95% confidence interval of the centre."""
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


CENTRE_NAMES = {Centre.MEAN: "mean", Centre.MEDIAN: "median", Centre.IQM: "interquartile mean"}
BAND_NAMES = {
    Band.STD: "standard deviation",
    Band.SEM: "standard error",
    Band.CI95: "95% confidence interval",
    Band.QUARTILES: "quartiles",
    Band.RANGE: "lowest to highest",
    Band.NONE: "none",
}


def default_band(centre: Centre) -> Band:
    """Papers give the interquartile mean with its confidence interval."""
    return Band.CI95 if centre is Centre.IQM else Band.STD
