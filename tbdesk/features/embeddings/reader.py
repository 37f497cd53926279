"""Recognises the projector's configuration, and files of vectors. The parsers are imported when first needed."""

import os
from collections.abc import Sequence
from typing import Any

from tbdesk.features.embeddings.formats import names
from tbdesk.features.embeddings.formats.recognition import NPY_MAGIC, config_claim, holds_vectors, vector_claims
from tbdesk.formats.interface import Claim, Cursor, DatasetKind, Folder, GetAnswers, Reader, ReadTask, Update
from tbdesk.formats.lines.parser import Head
from tbdesk.model.pausing import Pausable
from tbdesk.model.snapshot import Dataset, SummaryLine


def _assemble(key: str, name: str, label: str, parts: Sequence[Any]) -> Dataset:
    from tbdesk.features.embeddings.model import EmbeddingFolder

    return EmbeddingFolder(key, name, label, parts)


def _summarise(folders: Sequence[Any]) -> list[SummaryLine]:
    from tbdesk.features.embeddings.model import embeddings_of

    count = len(embeddings_of(folders))
    return [SummaryLine("Embeddings", f"{count:,}", panel="embeddings")] if count else []


EMBEDDINGS = DatasetKind("embeddings", _assemble, _summarise)


class _EmbeddingCursor:
    def __init__(self, name: str) -> None:
        self._name = name
        self._work: Pausable[Update] | None = None
        self._files: object = None
        self._latest = Update()
        self._checked: dict[object, object] = {}

    def read(self, task: ReadTask) -> Update:
        from tbdesk.features.embeddings.listing import list_embeddings

        if self._work is None or task.files != self._files:
            self._work, self._files = list_embeddings(self._name, task, self._checked), task.files
        work, self._work = self._work, None  # After an error, it starts afresh.
        try:
            next(work)
            while not task.should_pause():
                next(work)
        except StopIteration as end:
            update: Update = end.value
            is_new, self._latest = update.changed != self._latest.changed, update
            return update if is_new else update._replace(changed={})
        self._work = work
        return self._latest._replace(changed={}, caught_up=False)


class ProjectorReader(Reader):
    kind = EMBEDDINGS
    description = f"the embedding projector's {names.CONFIG_NAME}"
    name_decides = True

    def claim(self, folder: Folder) -> list[Claim]:
        return [config_claim(folder)] if names.CONFIG_NAME in folder.files else []

    def needs_from_archive(self, path: str) -> bool:
        return "sprite" in os.path.basename(path).lower()

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _EmbeddingCursor(names.CONFIG_NAME)


class VectorFileReader(Reader):
    kind = EMBEDDINGS
    description = "embeddings in a .npy or TSV file"
    name_decides = True
    text_rank = 1000

    def claim(self, folder: Folder) -> list[Claim]:
        return [] if names.CONFIG_NAME in folder.listing.files else vector_claims(folder)

    def claims_lone_file(self, head: bytes) -> bool:
        return head.startswith(NPY_MAGIC) or holds_vectors(head, has_telling_name=False)

    def claims_text(self, head: Head) -> bool:
        """A table of numbers that was opened by itself, and that no other reader wants."""
        is_table = head.is_alone and head.path.lower().endswith(".tsv")
        return is_table and holds_vectors(head.text.encode(), has_telling_name=True)

    def needs_from_archive(self, path: str) -> bool:
        name = os.path.basename(path)
        return name.endswith(".npy") and (names.names_vectors(name) or names.names_labels(name))

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _EmbeddingCursor(claim.files[0])
