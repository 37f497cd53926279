"""Whether a low or a high value of a result is best."""

import re
from collections.abc import Mapping
from enum import StrEnum

from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.text import name_words


class Goal(StrEnum):
    LOW = "low"
    HIGH = "high"

    @property
    def sentence(self) -> str:
        return f"{self}est is best"


_LOW_WORDS = re.compile(
    ".*loss|losses|err|errors?|nll|xent|crossentropy|ppl|perplexity|bpb|bpc|r?mse|mae|mape|wer|cer|eer|fid|kid|lpips|ece"
    "|kl|regret|cost|latency|runtime|duration|memory"
)
_HIGH_WORDS = re.compile("acc|accuracy|rewards?|returns?|auc|precision|recall|bleu|success|throughput")


def goal_of(metric: Metric, chosen: Mapping[str, Goal]) -> Goal:
    """`chosen` has the user's choices by tag. Otherwise the tag's words decide, and then `min` or `max`."""
    if metric.tag in chosen:
        return chosen[metric.tag]
    for word in reversed(name_words(metric.tag)):
        if _LOW_WORDS.fullmatch(word):
            return Goal.LOW
        if _HIGH_WORDS.fullmatch(word):
            return Goal.HIGH
    return Goal.LOW if metric.statistic is Statistic.MIN else Goal.HIGH
