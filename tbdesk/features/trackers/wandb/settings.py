"""A W&B run's config, and the x axes that `define_metric` chose."""

from collections.abc import Collection
from typing import Any

from tbdesk.features.trackers.wandb.items import MAX_DEPTH, parse_json, path_of
from tbdesk.formats.configs.flattening import flattened
from tbdesk.model.run import HParams
from tbdesk.model.text import decoded

_MAX_PATTERNS = 100


class WandbConfig:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self._tree: dict[str, Any] = {}
        self._hparams: HParams | None = None

    def change(self, changes: Any) -> None:
        for item in changes.updated:
            parent, key = self._place_of(item)
            parent[key] = parse_json(item.json)
        for item in changes.removed:
            parent, key = self._place_of(item)
            parent.pop(key, None)
        self._tree.pop("_wandb", None)
        self._hparams = None

    def hparams(self) -> HParams:
        if self._hparams is None:
            self.problems = []
            self._hparams = flattened(self._tree, "", self.problems)
        return self._hparams

    def _place_of(self, item: Any) -> tuple[dict[str, Any], str]:
        *above, key = map(decoded, path_of(item)[:MAX_DEPTH])
        parent = self._tree
        for word in above:
            if not isinstance(parent.get(word), dict):
                parent[word] = {}
            parent = parent[word]
        return parent, key


class DefinedAxes:
    def __init__(self) -> None:
        self._by_name: dict[str, str] = {}
        self._by_prefix: dict[str, str] = {}

    def define(self, definition: Any) -> None:
        """A pattern is the start of a name, and then `*`."""
        if x_key := _key_text(definition.x_key):
            if not definition.pattern:
                self._by_name[_key_text(definition.name)] = x_key
            elif len(self._by_prefix) < _MAX_PATTERNS:
                self._by_prefix[_key_text(definition.pattern).removesuffix("*")] = x_key

    def x_tags(self, tags: Collection[str]) -> dict[str, str]:
        """A metric's own definition wins, and then the longest pattern."""
        if not self._by_name and not self._by_prefix:
            return {}
        prefixes = sorted(self._by_prefix, key=len, reverse=True)
        x_tags = {}
        for tag in tags:
            x_tag = self._by_name.get(tag) or next((self._by_prefix[p] for p in prefixes if tag.startswith(p)), None)
            if x_tag is not None and x_tag != tag and x_tag in tags:
                x_tags[tag] = x_tag
        return x_tags


def _key_text(key: bytes) -> str:
    """A definition may escape a dot that does not mean nesting."""
    return decoded(key).replace("\\.", ".")
