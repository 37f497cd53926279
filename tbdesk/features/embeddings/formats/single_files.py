"""Files of vectors that need no configuration."""

import os
from collections.abc import Sequence

from tbdesk.features.embeddings.formats import names
from tbdesk.features.embeddings.formats.binary_vectors import npy_layout
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.formats.paths import PathFinder
from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.formats.recognition import NPY_MAGIC, file_names, holds_vectors
from tbdesk.features.embeddings.formats.text_layout import find_columns
from tbdesk.features.embeddings.model import BinaryLayout, EmbeddingError, EmbeddingStep, StoredFile
from tbdesk.formats.text import as_text
from tbdesk.model.text import encodable

_HEAD_SIZE = 4096
_RAW_SUFFIXES = (".bytes", ".bin", ".raw")


def layout_of(file: StoredFile, shape: Sequence[int] = ()) -> BinaryLayout | None:
    """Returns None for a text file. `shape` is from a configuration. Raises EmbeddingError or OSError."""
    head = bytes_at(file.path, 0, _HEAD_SIZE)
    if head.startswith(NPY_MAGIC) or file.path.lower().endswith(".npy"):
        return npy_layout(file.path)
    is_raw = file.path.lower().endswith(_RAW_SUFFIXES)
    if not is_raw:
        text = as_text(head)
        is_raw = bool(shape) and not ("".join(text.split()).isprintable() and find_columns(text.splitlines()))
    if not is_raw:
        return None
    if len(shape) != 2:
        raise EmbeddingError("holds raw numbers, so the configuration must give a tensor_shape of two numbers")
    if file.status.size > 4 * shape[0] * shape[1]:
        raise EmbeddingError(f"has {file.status.size:,} bytes, too many for {shape[0]:,} × {shape[1]:,} float32 values")
    return BinaryLayout(shape[0], shape[1], "<f4")


def single_step(file: StoredFile, name: str, finder: PathFinder, messages: FileMessages) -> EmbeddingStep:
    """Looks for the labels beside the file. Raises EmbeddingError or OSError."""
    tag, number = names.tag_and_step(encodable(name))
    step = EmbeddingStep(tag, number or 0, file, layout_of(file), is_listed=False)
    present = file_names(finder.folder)
    candidates = [names.label_file_for(name, list(filter(names.names_labels, present)))]
    candidates += [other for other in names.tables_named_like(name) if other in present]
    for candidate in filter(None, candidates):
        with messages.catching(os.path.join(finder.folder, candidate)):
            labels = finder.find(candidate)
            if names.names_labels(candidate) or not holds_vectors(bytes_at(labels.path, 0, _HEAD_SIZE), True):
                messages.add(file.path, notes=[f"its labels are taken from {encodable(candidate)}"])
                return step._replace(labels=labels)
    return step
