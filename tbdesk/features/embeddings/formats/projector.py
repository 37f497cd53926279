"""Turns a projector's configuration into the embeddings that it lists."""

import os
import re
from functools import lru_cache
from typing import Any

from tbdesk.features.embeddings.formats.checkpoint_index import CheckpointIndex, read_index
from tbdesk.features.embeddings.formats.checkpoints import FoundCheckpoint, find_checkpoints
from tbdesk.features.embeddings.formats.config import parse_config
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.formats.paths import PathFinder
from tbdesk.features.embeddings.formats.single_files import layout_of
from tbdesk.features.embeddings.model import EmbeddingError, EmbeddingStep, SpriteSheet, StoredFile
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import encodable, listed

_TAG_AND_STEP = re.compile(r"(.*):(-?[0-9]{4,18})", re.DOTALL)
_VARIABLE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_MAX_NAMED = 5
_MAX_STEPS = 100_000


def listed_steps(file: StoredFile, finder: PathFinder, messages: FileMessages) -> Pausable[list[EmbeddingStep]]:
    problems: list[str] = []
    config = yield from parse_config(file, problems)
    messages.add(file.path, problems)
    lister = _StepLister(file.path, finder, messages)
    # A step that is written again replaces the earlier one.
    entries = {(entry.tensor_name, entry.tensor_path): entry for entry in config.embeddings}.values()
    for entry in entries:
        if entry.tensor_path:
            lister.add_file(entry)
        yield
    if in_checkpoints := [entry for entry in entries if not entry.tensor_path]:
        with messages.catching(file.path):
            for checkpoint in find_checkpoints(finder, config.model_checkpoint_path, config.model_checkpoint_dir):
                for entry in in_checkpoints:
                    with messages.catching(checkpoint.index_file.path):
                        lister.add_from_checkpoint(entry, checkpoint)
                    if len(lister.steps) > _MAX_STEPS:
                        raise EmbeddingError(f"lists more than {_MAX_STEPS:,} tensors; the others are left out")
                    yield
    for written, place in list(finder.moved.items())[:_MAX_NAMED]:
        messages.add(file.path, notes=[f"{written} is not in the opened folder, so {place} is read instead"])
    return lister.steps


@lru_cache(maxsize=4)
def _index_of(file: StoredFile) -> CheckpointIndex:
    return read_index(file)


class _StepLister:
    def __init__(self, path: str, finder: PathFinder, messages: FileMessages) -> None:
        self._path, self._finder, self._messages = path, finder, messages
        self.steps: list[EmbeddingStep] = []

    def add_file(self, entry: Any) -> None:
        if (file := self._find("tensor", entry.tensor_path, [])) is None:
            return
        match = _TAG_AND_STEP.fullmatch(entry.tensor_name)
        tag = match[1] if match else entry.tensor_name.removesuffix(":0")
        tag = tag or encodable(os.path.basename(file.path))
        with self._messages.catching(file.path):
            layout = layout_of(file, tuple(entry.tensor_shape))
            self._add(entry, EmbeddingStep(tag, int(match[2]) if match else 0, file, layout))

    def add_from_checkpoint(self, entry: Any, checkpoint: FoundCheckpoint) -> None:
        """An entry without a name stands for every matrix. Raises EmbeddingError or OSError."""
        index = _index_of(checkpoint.index_file)
        wanted = entry.tensor_name.removesuffix(":0")
        names = [name for name in (wanted, wanted + _VARIABLE_SUFFIX) if name in index.entries]
        if wanted and not names:
            matrices = listed(index.matrices(), _MAX_NAMED) or "none"
            raise EmbeddingError(f"has no tensor “{wanted}”; those with two axes are: {matrices}")
        for name in names[:1] or index.matrices():
            suffix, layout = index.place_of(name)
            tag = name.removesuffix(_VARIABLE_SUFFIX)
            self._add(entry, EmbeddingStep(tag, checkpoint.step, checkpoint.data_file(suffix), layout))

    def _add(self, entry: Any, step: EmbeddingStep) -> None:
        missing: list[str] = []
        if entry.metadata_path:
            step = step._replace(labels=self._find("metadata", entry.metadata_path, missing))
        if entry.sprite.image_path and (sheet := self._find("sprite sheet", entry.sprite.image_path, missing)):
            size = list(entry.sprite.single_image_dim)
            if size and min(size) > 0:
                step = step._replace(sprites=SpriteSheet(sheet, size[0], size[-1]))
            else:
                missing.append(f"the sprite sheet {entry.sprite.image_path} has no single_image_dim")
                self._messages.add(self._path, missing[-1:])
        self.steps.append(step._replace(messages=tuple(missing)))

    def _find(self, what: str, written: str, missing: list[str]) -> StoredFile | None:
        try:
            return self._finder.find(written)
        except EmbeddingError as error:
            missing.append(f"the {what} {written} {error}")
            self._messages.add(self._path, missing[-1:])
            return None
