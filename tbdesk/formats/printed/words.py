"""The ordinary words of training logs. They are hints, and none belongs to one framework."""

import re

METRIC_WORDS = (
    r"loss|(?<![a-z])(?:acc(?:uracy)?|ppl|lr|err(?:or)?|auc|map|m?iou|f1|dice|[mr]*[ma]se|mae|nll|[wc]er|bpc|top|rew|kl"
    r"|prec|cost|score|return|psnr|ssim|bleu|fid|elbo)(?![a-z])|perplex|reward|accura|precision|recall|entropy|learning.rate"
)
_METRIC = re.compile(METRIC_WORDS)
_EVERYDAY_METRIC = re.compile(r"(?<![a-z])(?:err|error|map|top|cost|score|return)(?![a-z])|packet.loss")
_PART_OF_NAME = r"(?:(?:train|training|trainer|val|valid|eval|test|time|misc|cur|current)[/_ .-])?"
_EPOCH = re.compile(_PART_OF_NAME + "(?:epoch|ep|epo|round)")
_STEPS = [
    re.compile(_PART_OF_NAME + names)
    for names in (
        "(?:global[_ ]?(?:step|iter)s?|num[_ ]updates|total[_ ]?(?:time|env_?)steps|(?:num[_ ])?timesteps)",
        "(?:step|iter|iteration|itr)",
        "(?:steps|iters|iterations|it|update|updates|batch|batch_idx|minibatch|episode|generation)",
    )
]
WEAK_RANK = len(_STEPS)
"""The rank of a counter whose name says nothing."""
_NOT_BEFORE_A_COUNTER = frozenset("per best last total num max min start warmup each every next / nan".split())  # noqa: SIM905
_PHASE = re.compile(
    r"(train(?:ing)?)|val|valid|validation|validate|validating|eval|evaluation|evaluating|test|testing|dev"
)
_QUANTITY_OF_ANY_PHASE = re.compile("lr|learning.rate")

FILLERS = frozenset("the a an of on in at to for from with by and or after than into over about".split())  # noqa: SIM905
"""A number after one of these words is part of a sentence."""
LOGGER_WORDS = frozenset(
    "info debug warning warn notice root mon tue wed thu fri sat sun am pm utc gmt".split()  # noqa: SIM905
)


def is_metric(name: str) -> bool:
    return bool(_METRIC.search(_with_word_breaks(name)))


def is_training_metric(name: str) -> bool:
    """Leaves out words such as “error” and “score”, which other logs have too."""
    return bool(_METRIC.search(_EVERYDAY_METRIC.sub("", _with_word_breaks(name))))


def _with_word_breaks(name: str) -> str:
    return re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()


def is_epoch(name: str) -> bool:
    return bool(_EPOCH.fullmatch(name.lower()))


def step_rank(name: str) -> int | None:
    """Returns 0 for the names that most surely mean the step, and None for a name that is not a counter's."""
    return next((rank for rank, names in enumerate(_STEPS) if names.fullmatch(name.lower())), None)


def counter_length(words: list[str]) -> int:
    """Returns how many words at the end of a phrase name a counter: one in “validation loss at iteration”."""
    for length in (2, 1):
        name = " ".join(words[-length:])
        if len(words) < length or is_phase(words[-length]) or not (is_epoch(name) or step_rank(name) is not None):
            continue
        before = words[-length - 1].lower() if len(words) > length else ""
        is_amount = bool(before) and length == 1 and name.endswith("s")
        return 0 if is_amount or before in _NOT_BEFORE_A_COUNTER else length
    return 0


def is_phase(word: str) -> bool:
    return bool(_PHASE.fullmatch(word.lower()))


def is_evaluation(word: str) -> bool:
    match = _PHASE.fullmatch(word.lower())
    return bool(match and not match[1])


def phase_in(name: str) -> str:
    return next((word for word in re.findall("[a-z]+", _with_word_breaks(name)) if is_phase(word)), "")


def belongs_to_a_phase(name: str) -> bool:
    return not _QUANTITY_OF_ANY_PHASE.fullmatch(name.lower())
