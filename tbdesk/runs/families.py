"""Finds the families among a run's tags, from their names alone. docs/layers.md states the rule."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tbdesk.model.pacing import paced
from tbdesk.model.run import Kind, Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import natural_key

MIN_SIZE = 4
_MAX_TAG_LENGTH = 300
_LAYER = re.compile(
    r"(?<![a-z])(?:layers?|blocks?|blk|conv|dense|linear|fc|stage|h|l|bn|ln)[._/]?\d"
    r"|(?<![a-z])(?:attn|attention|mlp|ffn|embed|embeddings?|lm_head)(?![a-z])"
    r"|[./](?:weight|bias|kernel)(?:[_:]0)?(?:$|[./])",
    re.IGNORECASE,
)
_GRADIENT = re.compile(r"(?<![a-z])(?:grad(?:s|ients?|norms?)?|activations?)(?![a-z])", re.IGNORECASE)
_QUANTITY = re.compile(r"grad|norm|weight|param|act|update|rms", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:^|[._/])(?:mean|avg|median|std|var|min|max|norm|total|global|scale|clipped)$", re.IGNORECASE
)
_JOINED_PREFIX = re.compile(r"[^/]{0,20}grad[^/]{0,8}norm[_.]", re.IGNORECASE)
_last_answer: tuple[object, bool] = None, False


class TagFamily(NamedTuple):
    prefix: str
    suffix: str
    tags: tuple[str, ...]
    """In natural order."""
    is_histograms: bool

    @property
    def name(self) -> str:
        return f"{self.prefix}*{self.suffix}{' (histograms)' if self.is_histograms else ''}"

    def row_name(self, tag: str) -> str:
        return tag.removeprefix(self.prefix).removesuffix(self.suffix)


def has_family(snapshot: Snapshot) -> bool:
    """Any thread may call this. While runs only grow, it costs nothing."""
    global _last_answer
    outline, answer = _last_answer
    if outline != snapshot.outline:
        runs = snapshot.runs
        answer = any(_families(tags, False) for tags in {run.scalar_tags for run in paced(runs)}) or any(
            _families(_histogram_tags(run), True) for run in paced(runs) if Kind.HISTOGRAM in run.kinds
        )
        _last_answer = snapshot.outline, answer
    return answer


def families_of(run: Run) -> tuple[TagFamily, ...]:
    """The family that most likely shows a failure comes first."""
    of_histograms = _families(_histogram_tags(run), True) if Kind.HISTOGRAM in run.kinds else ()
    return _families(run.scalar_tags, False) + of_histograms


def chosen_run(runs: Sequence[Run], name: str) -> Run:
    """By default, it is a run that has NaN or infinite values."""
    return min(runs, key=lambda run: (run.name != name, not run.non_finite))


def chosen_family(families: Sequence[TagFamily], name: str) -> TagFamily:
    return next((family for family in families if family.name == name), families[0])


def _histogram_tags(run: Run) -> frozenset[str]:
    return frozenset(tag for segment in run.segments for tag, kind in segment.series if kind is Kind.HISTOGRAM)


@lru_cache(maxsize=256)
def _families(all_tags: frozenset[str], is_histograms: bool) -> tuple[TagFamily, ...]:
    tags = [tag for tag in all_tags if len(tag) <= _MAX_TAG_LENGTH]
    by_prefix, by_suffix = defaultdict(list), defaultdict(list)
    for tag in paced(tags):
        for prefix in _prefixes(tag):
            by_prefix[prefix, ""].append(tag)
    found = _accepted(by_prefix, is_histograms)
    # Otherwise `*.weight` would mix `grad_norm/fc1.weight` with `weight_norm/fc1.weight`.
    taken = {tag for family in found if _QUANTITY.search(family.prefix) for tag in family.tags}
    others = [tag for tag in tags if tag not in taken]
    for tag in paced(others):
        if (place := max(tag.rfind("/"), tag.rfind("."))) > 0:
            by_suffix["", tag[place:]].append(tag)
    found += _accepted(by_suffix, is_histograms)
    if is_histograms:
        found += _accepted({("", ""): others}, is_histograms)
    found.sort(key=_rank)
    by_tags: dict[tuple[str, ...], TagFamily] = {}
    for family in found:
        by_tags.setdefault(family.tags, family)
    return tuple(by_tags.values())


def _rank(family: TagFamily) -> tuple[bool, bool, int, int, str]:
    shared = family.prefix + family.suffix
    return "grad" not in shared.lower(), not _QUANTITY.search(shared), -len(family.tags), -len(shared), family.name


def _prefixes(tag: str) -> Iterable[str]:
    parts = tag.split("/", 3)[:-1]
    yield from ("/".join(parts[:count]) + "/" for count in range(1, len(parts) + 1))
    if not parts and (joined := _JOINED_PREFIX.match(tag)):
        yield joined.group()


def _accepted(candidates: dict[tuple[str, str], list[str]], is_histograms: bool) -> list[TagFamily]:
    families = []
    for (prefix, suffix), tags in paced(candidates.items()):
        is_one_layer = _LAYER.search(prefix) and not _GRADIENT.search(prefix.rstrip("/").rpartition("/")[2])
        if len(tags) < MIN_SIZE or is_one_layer:
            continue
        family = TagFamily(prefix, suffix, (), is_histograms)
        names = list(map(family.row_name, tags))
        count = sum(1 for name in paced(names) if _LAYER.search(name))
        if _GRADIENT.search(prefix + suffix):
            count = sum(1 for name in paced(names) if _LAYER.search(name) or not _STATISTIC.search(name))
        if count >= MIN_SIZE and 2 * count > len(tags):
            families.append(family._replace(tags=tuple(sorted(tags, key=natural_key))))
    return families
