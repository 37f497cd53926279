"""Failures of a whole source, as opposed to one file's."""


class Unreachable(OSError):
    """The host or store does not answer, or will not let us in."""


class Interrupted(Unreachable):
    """It was paused or closed meanwhile."""
