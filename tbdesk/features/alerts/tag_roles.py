"""Tells from a tag's name whether it is a loss or a gradient norm."""

import re
from enum import Enum, auto
from functools import lru_cache

from tbdesk.model.text import name_words


class TagRole(Enum):
    LOSS = auto()
    VALIDATION_LOSS = auto()
    UNSTEADY_LOSS = auto()
    """A loss of reinforcement learning or of a GAN. Its target moves, so it jumps in healthy training too."""
    GRADIENT_NORM = auto()
    OTHER = auto()


_LOSS = re.compile(".*loss|losses|nll|xent|crossentropy")
_NOT_THE_VALUE = {"scale", "scaler", "scaling", "coef", "coeff", "lambda", "time", "best", "min", "std", "var", "count"}
_UNSTEADY = {"policy", "pg", "pi", "actor", "critic", "value", "vf", "q", "qf", "td", "alpha", "ent", "surrogate"}
_VALIDATION = {"val", "valid", "validation", "eval", "evaluation", "test", "dev"}
_ADVERSARIAL = {"d", "g", "disc", "discriminator", "gen", "generator", "adv", "adversarial", "gan"}


@lru_cache(maxsize=1 << 16)
def role_of(tag: str) -> TagRole:
    in_order = name_words(tag)
    if in_order[-1:] == ["value"]:  # Megatron prints “lm loss value”.
        in_order.pop()
    words = set(in_order)
    if words & _NOT_THE_VALUE:
        return TagRole.OTHER
    if words & {"gnorm", "gradnorm"} or (words & {"grad", "grads", "gradient", "gradients"} and "norm" in words):
        return TagRole.GRADIENT_NORM
    if not any(map(_LOSS.fullmatch, words)) or in_order[-1] == "weight":
        return TagRole.OTHER
    is_unsteady = words & (_UNSTEADY | _ADVERSARIAL) or ("entropy" in words and "cross" not in words)
    if is_unsteady:
        return TagRole.UNSTEADY_LOSS
    return TagRole.VALIDATION_LOSS if words & _VALIDATION else TagRole.LOSS
