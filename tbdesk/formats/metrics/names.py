"""What the name of a column suggests. Names are only hints: the cells decide."""

import re
from functools import lru_cache

from tbdesk.formats.lines.layout import folded

USUAL_STEPS = (
    *("timestepstotal", "trainingiteration", "timetotaltimesteps", "totaltimesteps"),
    *("globalstep", "trainerglobalstep", "trainglobalstep", "step", "iteration", "iter", "steps", "epoch", "epochs"),
)
"""Folded names, the preferred first. They win over other columns that rise as well."""
USUAL_CLOCKS = ("walltime", "timestamp", "time")
RAY_BOOKKEEPING = ("pid", "timestamp", "time_total_s", "training_iteration", "trial_id", "date", "hostname", "node_ip")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_TRAINING_COUNTERS = (
    *("step", "timestep", "gstep", "frame", "interact", "interaction", "iteration", "iter", "itr", "it", "update"),
    *("batch", "minibatch", "token", "sample", "kimg", "tick", "epoch", "episode", "ep", "round", "generation", "gen"),
)
_NOT_COUNTED = frozenset(
    """
    size per sec second time loss acc accuracy reward return len length mean avg average std max min rate this best last
    """.split()  # noqa: SIM905
)
_SERIES_WORDS = frozenset(
    """
    seed run model fold trial experiment exp variant method algorithm algo alg agent optimizer optimiser arch
    architecture config env environment task game dataset rank worker client group version name repeat rep replicate
    policy layer class
    """.split()  # noqa: SIM905
)
_METRIC_WORDS = frozenset(
    """
    loss losses acc accuracy reward rewards rew ret return returns ppl perplexity auc auroc miou iou dice bleu rouge wer
    cer rmse mae mse psnr ssim fid nll elbo kl xent bpc bpb entropy top val valid validation eval train fitness
    """.split()  # noqa: SIM905
)
_SETTING_WORDS = frozenset(
    """
    weight weights coef coeff lambda scale size sizes x y z id ids idx index indices path file type count num split
    """.split()  # noqa: SIM905
)
_EPOCH_WORDS = frozenset(("epoch", "epochs", "ep", "episode", "round", "generation"))
_TIME_WORDS = frozenset(("time", "timestamp", "date", "datetime", "ts", "walltime", "clock", "at"))
_JOB_COLUMN = re.compile("submit|creationtime|^jobid")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Splits `EpRewMean` and `ep_rew_mean` alike."""
    return tuple(word.lower() for word in _WORD.findall(name[-200:]))


@lru_cache(maxsize=4096)
def counter_rank(name: str) -> int | None:
    """Returns how much the name suggests a step, lowest first, or None if it does not."""
    if (key := folded(name)) in USUAL_STEPS:
        return USUAL_STEPS.index(key)
    words = set(words_of(name))
    if words & _NOT_COUNTED and key not in ("timestep", "timesteps"):
        return None
    for rank, counter in enumerate(_TRAINING_COUNTERS, len(USUAL_STEPS)):
        is_in_a_word = counter in ("step", "epoch", "iteration") and key.endswith((counter, f"{counter}s"))
        if is_in_a_word or not words.isdisjoint((counter, f"{counter}s", f"{counter}es")):
            return rank
    return None


def is_epoch(name: str) -> bool:
    """Whether other counters may start again when this one rises."""
    return counter_rank(name) is not None and not _EPOCH_WORDS.isdisjoint(words_of(name))


def is_training_counter(name: str) -> bool:
    """Data sets count frames, samples and time steps too, but not these."""
    key = folded(name)
    return key in USUAL_STEPS or (
        counter_rank(name) is not None and re.search("epoch|iter|update|(?<!time)step", key) is not None
    )


def is_series_name(name: str) -> bool:
    return not _SERIES_WORDS.isdisjoint(words_of(name)) and not is_metric(name) and counter_rank(name) is None


def is_run_name(name: str) -> bool:
    return folded(name) in ("name", "runname", "runid", "runuuid")


def is_phase_name(name: str) -> bool:
    return folded(name) in ("phase", "mode", "stage", "split", "subset", "set")


def is_metric(name: str) -> bool:
    words = set(words_of(name))
    return not words.isdisjoint(_METRIC_WORDS) and words.isdisjoint(_SETTING_WORDS)


def is_time_name(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words_of(name))


def is_unnamed(name: str) -> bool:
    """pandas gives such names to columns that have none, such as a saved index."""
    return name.startswith("Unnamed: ")


def is_identifier(name: str) -> bool:
    return not {"id", "idx", "index", "no", "number", "row"}.isdisjoint(words_of(name))


def is_job_column(name: str) -> bool:
    return _JOB_COLUMN.search(folded(name)) is not None
