"""Finds the TensorFlow checkpoints that a projector's configuration refers to."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from tbdesk.features.embeddings.formats.config import latest_checkpoint
from tbdesk.features.embeddings.formats.paths import PathFinder
from tbdesk.features.embeddings.formats.recognition import file_names
from tbdesk.features.embeddings.model import EmbeddingError, StoredFile
from tbdesk.model.text import natural_key
from tbdesk.storage import locations

_INDEX = ".index"
_NUMBERED = re.compile(r"(.*?)(?:-([0-9]{1,18}))?\.index", re.DOTALL)
_KERAS_FOLDER = "train"  # Keras's callback saves its checkpoints there, below the configuration.


class FoundCheckpoint(NamedTuple):
    step: int
    """The number at the end of its name."""
    index_file: StoredFile

    def data_file(self, suffix: str) -> StoredFile:
        name = os.path.basename(self.index_file.path).removesuffix(_INDEX) + suffix
        try:
            return PathFinder(locations.parent(self.index_file.path), "").find(name)
        except EmbeddingError as error:
            raise EmbeddingError(f"needs {name}, which {error}") from None


def find_checkpoints(finder: PathFinder, named: str, named_folder: str) -> list[FoundCheckpoint]:
    """Returns the named checkpoint, or else the latest and those with the same name and another number.

    Raises EmbeddingError, with a message about the configuration.
    """
    if named:
        try:
            index = finder.find(named + _INDEX)
        except EmbeddingError as error:
            raise EmbeddingError(f"names the checkpoint {named}, which {error}") from None
        return [FoundCheckpoint(_series_and_step(os.path.basename(index.path))[1], index)]
    for folder in filter(None, (named_folder, ".", _KERAS_FOLDER)):
        if latest := _latest_by_state_file(finder, folder):
            return _series_of(latest.path)
    if names := _index_names(finder.folder):
        return _series_of(os.path.join(finder.folder, max(names, key=natural_key)))
    raise EmbeddingError("has an embedding without a tensor_path, and no TensorFlow checkpoint (*.index) is beside it")


def _latest_by_state_file(finder: PathFinder, folder: str) -> StoredFile | None:
    try:
        state = finder.find(f"{folder}/checkpoint")
        written = latest_checkpoint(state) + _INDEX
    except EmbeddingError:
        return None
    # TensorFlow writes the absolute path of a checkpoint that lies beside this file.
    with suppress(EmbeddingError):
        return PathFinder(locations.parent(state.path), "").find(written)
    with suppress(EmbeddingError):
        return finder.find(written)
    return None


def _index_names(folder: str) -> list[str]:
    return [name for name in file_names(folder) if name.endswith(_INDEX)]


def _series_and_step(name: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2] or 0)) if match else (name, 0)


def _series_of(path: str) -> list[FoundCheckpoint]:
    folder, name = locations.parent(path), os.path.basename(path)
    found = []
    for other in {name, *_index_names(folder)}:
        series, step = _series_and_step(other)
        if series == _series_and_step(name)[0]:
            with suppress(EmbeddingError):  # The training may just have deleted an old checkpoint.
                found.append(FoundCheckpoint(step, PathFinder(folder, "").find(other)))
    if not found:
        raise EmbeddingError(f"needs the checkpoint {name}, which is missing or lies outside the opened folder")
    return sorted(found)
