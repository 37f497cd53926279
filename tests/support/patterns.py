"""Compares tbdesk's patterns with `re`."""

import re
import warnings

import pytest

from tbdesk.model.patterns import PatternError, SafePattern

LONGER_PIECES = r"""
\w \W \d \D \s \S \b \B \A \Z \. \1 \p{L} \X \K \h \x41 \n é ß İ
{e} {s} {i} {d} {e<=1} {1,2} {,2} {2} {2,} *? +? ?? *+ ++ \N{BULLET}
[ab] [^a] [a-k] [[:digit:]] [[:alpha:]_] [^\W_] [\s\S] [a&&b] [a--b] [\w-] []a] [^\d\s] [\Wa]
(a) (a|b) (?:ab|a) (\w+) (.*) (?P<n>.) (?<m>a) (?P=n) (?=a) (?!b) (?<=a) (?<!b) (?<=a+) (?>a+)
(?i:k) (?-i:a) (?s:.) (?m:^) (?a:\w) (?#c) (?(1)a|b) (?R) (?|a) (?r) (?V1) (*SKIP) ( )
"""
PIECES = [*"aabbeiIsk1_/ .^$|*+?#-{}]", *LONGER_PIECES.split()]
LETTERS = [*"aaabbeiIsSkKA11_/ .-{}:[]\n#&•éÉßİı²٣\x1c\u0301\u212a\u017f", "{e}", "{s}", "d]"]
FLAGS = [0, 0, re.IGNORECASE, re.IGNORECASE, re.VERBOSE, re.ASCII, re.DOTALL | re.MULTILINE, re.ASCII | re.IGNORECASE]


def outcome(match):
    return match and (match.span(), match.groups(), match.groupdict())


def check_random_pattern(rng):
    """It gives the matches and errors of `re`."""
    # The ending matches everywhere. It makes the pattern one that needs the engine with the time limit.
    text = "".join(rng.choices(PIECES, k=rng.randint(1, 5))) + rng.choice(["", "(?:zz|)"])
    flags = rng.choice(FLAGS)
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = re.compile(text, flags)
    except re.error:
        with pytest.raises(PatternError):
            SafePattern(text, flags)
        return
    pattern = SafePattern(text, flags)
    for _ in range(30):
        name = "".join(rng.choices(LETTERS, k=rng.randint(1, 8)))
        assert outcome(pattern.search(name)) == outcome(expected.search(name)), (text, flags, name)
        assert outcome(pattern.match(name)) == outcome(expected.match(name)), (text, flags, name)
