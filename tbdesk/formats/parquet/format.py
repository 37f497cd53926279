"""How Parquet files are recognised. Only a dataset is looked for in folders, as most other such files are data."""

from tbdesk.formats.interface import Claim, Cursor, Folder, GetAnswers, Reader, ReadTask, Update
from tbdesk.formats.parquet.partitions import MARKER, PREFIX, is_data_file
from tbdesk.formats.parquet.support import missing_support
from tbdesk.formats.run_parts import RUNS
from tbdesk.model.problem import Problem


class ParquetReader(Reader):
    kind = RUNS
    description = "scalars in Parquet, as `tbdesk export` writes them"

    def claim(self, folder: Folder) -> list[Claim]:
        """A dataset that another program wrote has no marker, so its name and its layout must both fit."""
        subfolders = folder.listing.folders
        if not subfolders:
            return []
        is_named_so = folder.path.endswith(".parquet") and all(name.startswith(PREFIX) for name in subfolders)
        return [Claim((MARKER,), owns_subfolders=True)] if is_named_so or MARKER in folder.files else []

    def watches(self, path: str) -> bool:
        folder, _, name = path.partition("/")
        return folder.startswith(PREFIX) and "/" not in name and (not name or is_data_file(name))

    def claims_lone_file(self, head: bytes) -> bool:
        return head.startswith(b"PAR1\x15")  # The mark is followed by the first field of a page or of the footer.

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _LazyParquetCursor(claim.owns_subfolders)


class _LazyParquetCursor:
    """Leaves the import of pyarrow to a worker, as the loader's own thread must not wait for it."""

    def __init__(self, is_dataset: bool) -> None:
        self._is_dataset = is_dataset
        self._cursor: Cursor | None = None

    def read(self, task: ReadTask) -> Update:
        if self._cursor is None:
            if message := missing_support():
                return Update(problems=(Problem(task.files[0].path, f"cannot be read: {message}"),))
            from tbdesk.formats.parquet.cursor import ParquetCursor

            self._cursor = ParquetCursor(self._is_dataset)
        return self._cursor.read(task)
