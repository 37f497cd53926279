"""Guesses which scalar a hyperparameter search was judged by."""

import re
from itertools import islice

from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.metrics import is_placeholder
from tbdesk.runs.selection import RunSelection

_MOST_WEIGHED = 10
_LIKELY = [re.compile(text, re.IGNORECASE) for text in ("^hp", "^(val|eval|test).*(acc|loss)", "acc|loss|reward")]


def likely_result(selection: RunSelection) -> str | None:
    """The tag that a search was probably judged by. One that only a few runs have is passed over."""
    runs, tags = selection.everything, sorted(tags_of(selection.everything), key=natural_key)
    tags = [tag for tag in tags if tag != "hp_metric" or not all(is_placeholder(run, tag) for run in runs)]
    likely = [tag for pattern in _LIKELY for tag in islice(filter(pattern.search, tags), _MOST_WEIGHED)] or tags[:1]
    trials = [run for run in runs if selection.run_configs[run.key].hparams] or runs
    counts = {tag: sum(tag in run.scalar_tags for run in trials) for tag in likely}
    return next((tag for tag in likely if 4 * counts[tag] >= max(counts.values())), None)
