"""Patterns mean what they do in `re`, whichever engine runs them."""

import pytest

from tbdesk.model.patterns import SafePattern


@pytest.mark.parametrize(
    ("text", "name", "found"),
    [
        ("loss{e}|zz", "accuracy", None),
        ("loss{e}|zz", "a/loss{e}", "loss{e}"),
        ("[[:digit:]]+|zz", "run7", None),
        ("[[:digit:]]+|zz", "run:]", ":]"),
        (r"\w+|zz", "m²", "m²"),
    ],
)
def test_the_additions_of_the_regex_package_are_not_used(text, name, found):
    match = SafePattern(text).search(name)
    assert (match and match[0]) == found
