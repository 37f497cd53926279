"""Tells files of vectors from tables of metrics, and from the arrays of a data set."""

import os
import re
from collections.abc import Sequence

from tbdesk.features.embeddings.formats import names
from tbdesk.formats.interface import SNIFF_SIZE, Claim, Folder
from tbdesk.formats.text import as_text
from tbdesk.storage import volumes
from tbdesk.storage.errors import Unreachable

NPY_MAGIC = b"\x93NUMPY"
_NPY_MATRIX = re.compile(rb"'descr': '.f.*'shape': \([0-9]+, [0-9]+\)")
_MAX_FILES = 12
"""A folder with more arrays than this holds a data set."""
_MAX_FILES_WITH_STEPS = 1000
_STEP_FOLDER = re.compile("[0-9]{5,}")


def holds_vectors(head: bytes, has_telling_name: bool) -> bool:
    if head.startswith(NPY_MAGIC):
        return _NPY_MATRIX.search(head, 0, 200) is not None
    if not has_telling_name and b"\t" not in head[:1000]:
        return False
    from tbdesk.features.embeddings.formats.text_layout import looks_like_vectors  # Most folders never get here.

    lines = as_text(head).replace("\r\n", "\n").split("\n")
    return looks_like_vectors(lines[:-1] or lines, has_telling_name)


def file_names(folder: str) -> list[str]:
    """Returns no names if the folder cannot be listed, as its files may still be readable. Raises Unreachable."""
    try:
        listing = volumes.list_folder(folder)
    except Unreachable:
        raise
    except OSError:
        return []
    return [*listing.files, *listing.links]


def vector_claims(folder: Folder) -> list[Claim]:
    """Each claim has a file of vectors, and then its labels if there are any."""
    files = folder.listing.files
    is_alone = len(files) == 1
    if is_alone and (names.names_labels(files[0]) or files[0].lower().endswith(names.VECTOR_SUFFIXES)):
        # The file may have been opened by itself, and then the listing has only that file.
        files = file_names(folder.path) or files
    arrays = [name for name in files if name.lower().endswith(names.VECTOR_SUFFIXES)]
    if not arrays or len(arrays) > _MAX_FILES_WITH_STEPS:
        return []
    arrays = [name for name in arrays if not names.names_labels(name)]
    if not is_alone and not _are_few(arrays):
        return []
    labels = list(filter(names.names_labels, files))
    claims = []
    for name in arrays:
        label_file = names.label_file_for(name, labels)
        claimed = (name, label_file) if label_file else (name,)
        if is_alone and folder.listing.files[0] not in claimed:
            continue
        is_telling = names.names_vectors(name) or (len(arrays) == 1 and label_file.lower().endswith(".tsv"))
        is_free = name.endswith(".npy") or name in folder.files or is_alone
        is_listed = files == folder.listing.files and _is_listed(folder, name)
        if is_telling and is_free and not is_listed and holds_vectors(_head_of(folder, name), has_telling_name=True):
            claims.append(Claim(claimed))
    return claims


def _are_few(arrays: Sequence[str]) -> bool:
    """The steps of one embedding count as one file."""
    for suffix in names.VECTOR_SUFFIXES:
        if len({names.tag_and_step(name)[0] for name in arrays if name.lower().endswith(suffix)}) > _MAX_FILES:
            return False
    return True


def _is_listed(folder: Folder, name: str) -> bool:
    """PyTorch and tensorboardX write `00100/TAG/tensors.tsv`, which their configuration lists."""
    step_folder = os.path.basename(os.path.dirname(folder.path))
    return name == "tensors.tsv" and _STEP_FOLDER.fullmatch(step_folder) is not None


def _head_of(folder: Folder, name: str) -> bytes:
    try:
        return folder.first_bytes(name, SNIFF_SIZE)
    except Unreachable:
        raise
    except OSError:
        return b""


def config_claim(folder: Folder) -> Claim:
    """Also claims the tables that the configuration names, and `checkpoint`, which changes with each new checkpoint."""
    tables = [name for name in folder.files if name.lower().endswith(".tsv")]
    head = as_text(_head_of(folder, names.CONFIG_NAME)) if tables else ""
    named = [name for name in tables if f'"{name}"' in head or f'/{name}"' in head]
    return Claim((names.CONFIG_NAME, "checkpoint", *named))
