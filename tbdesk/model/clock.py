"""What a log's seconds count from."""

from enum import Enum, auto


class Clock(Enum):
    RELATIVE = auto()
    """A start that the log does not name."""
    LOCAL = auto()
    """1970, on the writer's wall clock. Its zone is unknown, so it is never converted."""
    UTC = auto()
