"""Guesses which scalar a hyperparameter search was judged by."""

import re
from itertools import islice

from tbdesk.model.pacing import paced
from tbdesk.model.text import natural_key
from tbdesk.runs.metrics import is_placeholder
from tbdesk.runs.selection import RunSelection

_MAX_TAGS_PER_PATTERN = 10
_PATTERNS = [
    re.compile(text, re.IGNORECASE)
    for text in (
        "^hp",
        "^(val|eval|test).*(acc|loss)",
        "^(acc|loss).*/(val|eval|test)",
        "(^eval|episod).*(return|reward)|ep_rew",  # In reinforcement learning, a loss says little.
        "acc|loss|reward",
    )
]


def likely_result(selection: RunSelection) -> str | None:
    """Returns the tag that a search was probably judged by. Skips tags that only a few runs have."""
    runs = selection.all_runs
    tags = sorted(selection.catalog.tags, key=natural_key)
    tags = [tag for tag in tags if tag != "hp_metric" or not all(is_placeholder(run, tag) for run in runs)]
    candidates = [tag for pattern in _PATTERNS for tag in islice(filter(pattern.search, tags), _MAX_TAGS_PER_PATTERN)]
    if not candidates:
        candidates = tags[:1]
    trials = [run for run in runs if selection.run_configs[run.key].hparams]
    # A search may stop most trials before they log its result. Other runs are best compared by what most of them have.
    least_share = 0.25 if trials else 0.5
    counts = {tag: sum(tag in run.scalar_tags for run in paced(trials or runs)) for tag in candidates}
    return next((tag for tag in candidates if counts[tag] >= least_share * max(counts.values())), None)
