"""What tbdesk needs from the regex package."""

import pytest

from tbdesk.model.patterns import PatternError, SafePattern


def test_named_groups_are_found():
    pattern = SafePattern(r"step (?P<step>\d+).*loss=(?P<loss>\S+)")
    assert pattern.group_names == ("step", "loss")
    assert pattern.search("step 12 | loss=0.5").groupdict() == {"step": "12", "loss": "0.5"}


def test_a_search_that_would_never_end_is_stopped():
    with pytest.raises(PatternError, match="takes too long"):
        SafePattern(r"(a|aa)+$").search("a" * 200 + "!")
