"""What the names of files say about vectors and their labels."""

import re
from collections.abc import Sequence

CONFIG_NAME = "projector_config.pbtxt"
VECTOR_SUFFIXES = (".npy", ".tsv")
_LABEL_SUFFIXES = (".tsv", ".txt", ".csv", ".npy")
_VECTOR_WORDS = {"emb", "embs", "embed", "embeds", "embedding", "embeddings", "vec", "vecs", "vectors", "tensors"}
_LABEL_WORDS = {"label", "labels", "meta", "metadata", "vocab", "vocabulary", "words", "tokens"}
_STEP = re.compile(r"[-_.]?(?<![a-z])(?:step|epoch|iter)[-_=]?([0-9]{1,18})", re.IGNORECASE)


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+|[0-9]+", _stem(name).lower())


def tag_and_step(name: str) -> tuple[str, int | None]:
    """`vectors_epoch3.npy` is step 3 of `vectors`."""
    match = _STEP.search(_stem(name))
    if match is None:
        return _stem(name), None
    return _STEP.sub("", _stem(name), 1).strip("-_.") or "embedding", int(match[1])


def names_labels(name: str) -> bool:
    """The last of the known words decides, as in `embedding_labels.tsv` and `label_embeddings.npy`."""
    known = [word for word in _words(name) if word in _LABEL_WORDS or word in _VECTOR_WORDS]
    return name.lower().endswith(_LABEL_SUFFIXES) and bool(known) and known[-1] in _LABEL_WORDS


def names_vectors(name: str) -> bool:
    return not _VECTOR_WORDS.isdisjoint(_words(name)) and not names_labels(name)


def label_file_for(name: str, label_names: Sequence[str]) -> str:
    """Chooses the labels whose name shares the most with the vectors' name, and has nothing else. Or returns ""."""

    def rank(other: str) -> tuple[int, int]:
        suffix = "." + other.lower().rpartition(".")[2]
        return len(own.intersection(_words(other))), -_LABEL_SUFFIXES.index(suffix)

    own = set(_words(name))
    allowed = own | _LABEL_WORDS | (_VECTOR_WORDS if names_vectors(name) else set())
    fitting = [other for other in label_names if other != name and allowed.issuperset(_words(other))]
    return max(fitting, key=rank, default="")


def tables_named_like(name: str) -> list[str]:
    """For `points.npy`, the labels may be in `points.tsv`."""
    return [_stem(name) + suffix for suffix in (".tsv", ".txt", ".csv") if name.lower().endswith(".npy")]
