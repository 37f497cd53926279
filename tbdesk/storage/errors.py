"""Errors that affect a whole source, not just one file."""


class Unreachable(OSError):
    """The host or store does not answer, or refuses access."""


class Interrupted(Unreachable):
    """The source was paused or closed during the request."""
