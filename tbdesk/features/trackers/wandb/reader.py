"""How the logs of Weights & Biases are recognised."""

from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.model.text import encodable

MAGIC = b":W&B\xe1\xbe"
_SUFFIX = ".wandb"


class WandbReader(SingleFileReader):
    kind = RUNS
    description = "Weights & Biases runs (run-*.wandb)"
    looks_into = ("wandb",)
    min_cached_size = 4 << 20

    def claims_name(self, name: str) -> bool:
        return name.endswith(_SUFFIX) and not name.startswith(".")

    def claims_lone_file(self, head: bytes) -> bool:
        return head.startswith(MAGIC)

    def run_id(self, name: str) -> str:
        return name.removesuffix(_SUFFIX).removeprefix("run-") or name

    def needs_from_archive(self, path: str) -> bool:
        return self.claims_name(path.rpartition("/")[2]) or "/files/media/images/" in f"/{path}"

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.trackers.wandb.log_file import WandbFileReader

        return WandbFileReader(path, encodable(self.run_id(name.rpartition("/")[2])))
