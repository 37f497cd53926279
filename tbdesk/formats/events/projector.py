"""The projector's list of embeddings. They are only counted, so that Sources can say that they are there."""

from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.formats.whole_file import WholeFileReader
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.run import RunPart


def _count(path: str, data: bytes, problems: list[Problem]) -> Pausable[RunPart]:
    yield
    return RunPart("projector", embeddings=data.count(b"embeddings {"))


class ProjectorReader(SingleFileReader):
    kind = RUNS

    def claims_name(self, name: str) -> bool:
        return name == "projector_config.pbtxt"

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        return WholeFileReader(path, _count)
